#pragma once

#include "core/collect/python/import_graph.h"
#include "core/loader/load.h"

namespace triage {

/// Decides which of an environment's libraries a package can get at besides those that the system's loader finds:
/// what it preloads, the folders that it adds, and what the packages that it imports have loaded.
/// Any thread may call any member.
class LibraryReach {
public:
    /// Packages may import each other, so the load of an imported one does not ask what it imports in turn.
    enum class Depth { imports, frameworks_only, search_only };
    using Simulate = std::function<Load(const std::string& path, const Values& environment, Depth depth)>;

    LibraryReach(HostFiles& files, const PythonContext& python, const PackageIndex& index, const ImportGraph& graph,
                 Simulate simulate)
        : files_(files), python_(python), index_(index), graph_(graph), simulate_(std::move(simulate)) {}

    HostReach for_file(const std::string& path, const Binary& binary, Depth depth) const;
    /// Whether the package would find a library at `path`, were it there.
    bool preloads(const Unit& unit, const std::string& path) const;
    /// It only holds libraries, as NVIDIA's wheels do, and another package loads them.
    bool is_carrier(const Unit& unit) const;
    /// The installed framework whose libraries a file is linked with. That one is always imported first.
    const Unit* framework_under(const std::string& path, const Binary& binary) const;
    /// The libraries that are in the process once the package's extension modules are.
    const Values& brought_by(const Unit& unit, const Values& environment) const;

private:
    struct Question {
        const Unit& unit;
        const std::string& name;
        const Values& environment;
    };

    HostCopies own_means(const Question& question, bool found) const;
    HostCopies any_means(const Question& question, bool found, Depth depth) const;
    std::string from_imports(const Question& question, Depth depth) const;
    Strings from_variables(const Question& question) const;
    Strings copies_of(const std::string& name) const;
    /// One of its sources loads that very library.
    bool names(const Unit& unit, const std::string& path) const;
    bool awaits_call(const Unit& unit) const;
    std::string preloaded_for(const Unit& unit, const std::string& name) const;
    bool uses_pathfinder(const Unit& unit) const;
    Strings first_modules(const Unit& unit) const;
    bool needs_preloads(const Unit& unit, const Values& environment) const;

    HostFiles& files_;
    const PythonContext& python_;
    const PackageIndex& index_;
    const ImportGraph& graph_;
    Simulate simulate_;
    mutable Memo<std::string, Values> brought_;
    mutable Memo<std::string, bool> needs_preloads_;
    mutable Memo<const Unit*, bool> awaits_call_;
};

}  // namespace triage
