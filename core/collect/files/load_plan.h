#pragma once

#include <memory>
#include <string>

#include "core/collect/python/library_reach.h"
#include "core/loader/load.h"

namespace triage {

/// The system that files are checked against.
struct TargetSystem {
    Values overrides;  ///< From --env.
    bool driver_assumed = false;
};

/// The environment of the target: this process's under the overrides, unless another system is meant.
Values target_environment(const std::string& root, const TargetSystem& system, Platform platform);

/// What is known of the packages around a subject.
struct Packages {
    Packages(HostFiles& files, const Subject& subject, LibraryReach::Simulate simulate)
        : index(files, subject),
          graph(files, index),
          reach(files, *subject.python, index, graph, std::move(simulate)) {}

    PackageIndex index;
    ImportGraph graph;
    LibraryReach reach;
};

/// Decides how each binary of a subject is loaded in real use: by itself, by a program beside it, or by Python.
class LoadPlan {
public:
    LoadPlan(HostFiles& files, const Subject& subject, const TargetSystem& system);

    /// The result refers to this plan.
    LoadSetting setting_for(const std::string& path, const Binary& binary,
                            LibraryReach::Depth depth = LibraryReach::Depth::imports) const;
    /// Works out beforehand what `setting_for` would on first use.
    void prepare_frameworks() const;
    bool awaits_framework(const std::string& path) const;
    const Distribution* package_of(const std::string& path) const;
    /// Null for a subject without Python.
    const Packages* packages() const { return packages_.get(); }

private:
    void index_packages();
    void load_interpreter();
    LoadSetting plain_setting(const Binary& binary) const;
    void add_environment(LoadSetting& setting, const std::string& path, const Binary& binary,
                         LibraryReach::Depth depth) const;
    Supplier promised(const std::string& library, const Distribution* package, bool windows) const;

    HostFiles& files_;
    const Subject& subject_;
    const TargetSystem& system_;
    mutable BindingMemo memo_;
    std::string current_folder_;
    Strings hardware_levels_;
    Values linux_environment_;
    Values windows_environment_;
    LibraryIndex everything_;
    Strings launcher_folders_;
    Strings cpp_runtimes_;
    LibraryIndex loaded_by_python_;
    std::unique_ptr<Packages> packages_;
};

}  // namespace triage
