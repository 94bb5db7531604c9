#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/knowledge/runtime_loads.h"
#include "core/loader/export_index.h"
#include "core/loader/file_system.h"
#include "core/model/files.h"

namespace triage {

inline constexpr std::string_view cpp_runtime = "msvcp140.dll";

/// The folders of one RPATH or RUNPATH, each after its subfolders for this processor.
struct RunPath {
    Strings folders;
    Strings real_folders;
    std::mutex mutex;
    std::unordered_map<std::string, std::vector<bool>> holders;  ///< By a library's name.
};

/// What the loads of one subject share, as they have most of their libraries in common.
struct BindingMemo {
    std::mutex mutex;
    /// For a file and its dependencies: the file's symbols that those lack.
    std::map<std::vector<const Binary*>, std::vector<const ElfImport*>> unbound;
    std::map<const LibraryIndex*, ExportIndex> exports;
    std::unordered_map<std::string, RunPath> run_paths;  ///< By a file's machine, folder and list.
};

/// What a watched process really went on to load. It takes the place of the tables' guesses.
struct Replay {
    Strings loads;                ///< Names or paths, in order.
    std::set<std::string> stems;  ///< Of all that it loaded.
};

/// Copies of a library that the program gets at by its own means, such as a preload.
struct HostCopies {
    Strings preferred;
    Strings fallbacks;  ///< For when the loader's search fails.
};

/// `found` is the copy that the loader's own search gives, or empty.
using HostReach =
    std::function<HostCopies(const std::string& name, const std::string& found, const Values& environment)>;

/// Everything besides files that decides a load. What the pointers name must outlive it.
struct LoadSetting {
    Values environment;
    std::string current_folder;
    Strings hardware_levels;
    bool driver_assumed = false;
    bool foreign = false;  ///< No Linux of the file's kind is at hand, so its system libraries cannot be seen.
    Strings known_dlls;    ///< Empty for those of Windows 10.
    bool safe_dll_search = true;

    /// The program that loads this library, where that is known.
    std::string host_program;
    bool python = false;
    bool ignores_path = false;  ///< As Python does from 3.8.
    Strings added_folders;      ///< Searched as if added by the host: os.add_dll_directory, or a launcher's path.
    const LibraryIndex* loaded_earlier = nullptr;   ///< Wins without a search.
    const LibraryIndex* same_archive = nullptr;     ///< Beats the system's copies.
    std::vector<const LibraryIndex*> bundled;       ///< The last resort: the host may have loaded these.
    std::vector<const LibraryIndex*> host_exports;  ///< These may lend their symbols, and are not searched.
    HostReach host_reach;
    Strings rival_runtimes;  ///< Copies of msvcp140.dll that other packages of the process may have loaded first.
    /// Of the package that a file belongs to, for a file that does not say.
    std::function<BuiltFor(const std::string& path)> built_for = [](const std::string&) { return BuiltFor(); };
    /// Who will supply a library once the package is installed.
    std::function<Supplier(const std::string&)> promised = [](const std::string&) { return Supplier::nobody; };

    const Replay* replay = nullptr;
    bool binds_symbols = true;
    bool has_all_cores = false;  ///< No other load is simulated meanwhile.

    // For experiments.
    bool path_is_fixed = false;        ///< A launcher sets the search path, so no fix can change it from outside.
    std::vector<LoadFault> tolerated;  ///< Faults that may stay, besides the load's own.
    std::string removed_file;
    std::pair<std::string, std::string> added_file;  ///< A path, and the file copied there.

    BindingMemo* memo = nullptr;
};

struct Load {
    std::string path;
    BinaryPtr binary;
    bool system_seen = true;
    std::vector<Edge> needs;
    std::vector<Library> libraries;
    std::vector<BinaryPtr> binaries;  ///< Beside `libraries`; null where none was found.
    std::vector<bool> optional;       ///< Beside `libraries`: reached only through a feature that few use.
    std::vector<LoadFault> faults;

    Platform platform() const { return binary->pe ? Platform::windows : Platform::gnu_linux; }
};

/// What the file's own system would load for it, and what would go wrong.
Load simulate_load(FileSystem& files, const std::string& path, const BinaryPtr& binary, const LoadSetting& setting);

/// The libraries that a load found, for a later load in the same process.
LibraryIndex index_of(const Load& load);

/// The version of one copy, from its contents or the name that its link leads to.
std::string library_version(FileSystem& files, const std::string& path, const Binary* binary);

}  // namespace triage
