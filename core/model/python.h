#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/requirement.h"
#include "core/model/gpu_code.h"

namespace triage {

/// Where a package came from, if that was no index. Its name may be anybody's there.
struct Provenance {
    enum class Kind { index, source, editable, wheel, unknown };

    Kind kind = Kind::index;
    std::string location;  ///< A path or URL, as pip takes it.
};

/// A package of an environment, as its metadata describes it.
struct Installed {
    std::string version;
    bool from_conda = false;                ///< conda has it under the same name.
    std::string hides;                      ///< If it lies in the user's own folder: the environment's version of it.
    std::vector<Requirement> requirements;  ///< Those that hold on this system and Python, extras included.
    bool checked = true;                    ///< It lies within what the user named.
    bool links_framework = false;           ///< Its binaries need the libraries of PyTorch or the like.
    Provenance origin;
    std::string conda_name;  ///< If conda installed it, under whatever name.
};

/// Two packages that each wrote their own version of the same binaries. The one installed later has won.
struct Overlap {
    std::string winner;  ///< Whose files are on the disk.
    std::string loser;
    Strings files;
};

/// An extension module that was compiled against another Python or NumPy than the environment has.
struct ForeignBuild {
    std::string package;
    std::string path;
    std::string python;     ///< The release that it is for; empty where NumPy is the fault.
    bool survives = false;  ///< The import goes on without NumPy.
};

/// A CUDA library that a package needs and does not find.
struct MissedLibrary {
    std::string name;
    std::string asked_as;  ///< The name without a version by which it is looked for, if any.
    std::string cuda;      ///< The major release that it must be for.
    std::string wheel;     ///< NVIDIA's package that has it; empty if none does.
    std::string folder;    ///< Where it is, or where that wheel would put it, as the target spells it.
    bool present = false;
    bool reached = false;       ///< The package looks there by itself.
    bool ignores_path = false;  ///< It is needed where Windows does not search PATH.
};

/// A project whose tool keeps an environment in step with a lock file.
struct LockedProject {
    std::string tool;  ///< "uv" or "pixi"; empty if there is no such project.
    std::string manifest;
    Strings declared;  ///< The Python packages that the manifest itself depends on,
    Strings sourced;   ///< and those of them that it takes from a place of its own choice.
    Strings declared_conda;
};

struct PythonEnvironment {
    std::string prefix;   ///< This and the other paths are spelt as on the target.
    std::string program;  ///< The python that its user starts.
    std::string version;
    std::string installer;  ///< What puts PyPI's packages into it: "pip" or "uv".
    Platform platform = Platform::unknown;
    Strings search_path;  ///< The folders that hold packages, in Python's order.

    // The rest is not saved.
    std::string site;   ///< Where its installer puts packages.
    std::string conda;  ///< The program that made it, for a conda environment.
    LockedProject project;
    std::string machine;
    bool has_pip = false;
    std::map<std::string, Installed, std::less<>> installed;
    std::vector<Overlap> overlaps;
    std::vector<ForeignBuild> foreign_builds;
    std::map<std::string, std::vector<MissedLibrary>> missed;  ///< By package.
};

}  // namespace triage
