#pragma once

#include <map>
#include <string>

#include "core/collect/inputs/subject.h"
#include "core/loader/load.h"

namespace triage {

/// The system that files are checked against.
struct TargetSystem {
    Values overrides;  ///< From --env.
    bool driver_assumed = false;
};

/// The environment of the target: this process's under the overrides, unless another system is meant.
Values target_environment(const HostFiles& files, const TargetSystem& system, Platform platform);

/// Decides how each binary of a subject is loaded in real use: by itself, by a program beside it, or by Python.
class LoadPlan {
public:
    LoadPlan(HostFiles& files, const Subject& subject, const TargetSystem& system);

    /// The result refers to this plan.
    LoadSetting setting_for(const std::string& path, const Binary& binary) const;
    const Distribution* package_of(const std::string& path) const;

private:
    LoadSetting plain_setting(const Binary& binary) const;
    void index_python();
    void load_torch_first();
    void add_python(LoadSetting& setting, const std::string& path, const Binary& binary) const;
    Supplier promised(const std::string& library, const Distribution* package, bool windows) const;

    HostFiles& files_;
    const Subject& subject_;
    const TargetSystem& system_;
    mutable BindingMemo memo_;
    Values linux_environment_;
    Values windows_environment_;
    LibraryIndex everything_;
    Strings launcher_folders_;

    std::map<std::string, const Distribution*> owners_;
    std::map<std::string, LibraryIndex> by_package_;
    Strings shared_folders_;
    LibraryIndex shared_;
    LibraryIndex loaded_by_torch_;
};

}  // namespace triage
