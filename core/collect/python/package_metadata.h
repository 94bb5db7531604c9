#pragma once

#include <string>
#include <vector>

#include "core/collect/files/file_names.h"
#include "core/loader/file_system.h"

namespace triage {

/// An installed pip or conda package, as its metadata describes it.
struct Distribution {
    std::string name;  ///< Canonical.
    std::string version;
    std::string installer;
    Strings binaries;     ///< Relative to site-packages, or to the conda environment.
    Values requirements;  ///< Canonical name to the pinned version, if there is one.
    std::string record;   ///< The path of pip's list of its files, with the hash and size of each.
};

bool is_site_packages(FileSystem& files, const std::string& folder);
std::vector<Distribution> read_distributions(FileSystem& files, const std::string& site_packages);
std::vector<Distribution> read_conda_packages(FileSystem& files, const std::string& environment);
/// The dependencies in an unpacked conda package.
Strings read_conda_requirements(FileSystem& files, const std::string& folder);

}  // namespace triage
