#pragma once

#include "core/base/version.h"
#include "core/model/findings.h"

namespace triage {

/// Makes the package steps for one environment: with its own installer, and naming it, so that nothing has to be
/// activated first. Where no environment is known, they are for whichever `python` is on the path.
class Installer {
public:
    /// For the environment that has the package.
    Installer(const Case& c, std::string_view package);
    explicit Installer(const PythonEnvironment* environment) : environment_(environment) {}

    /// Null if none is known.
    const PythonEnvironment* environment() const { return environment_; }
    bool knows_packages() const { return environment_ != nullptr && !environment_->installed.empty(); }
    const Installed* find(std::string_view package) const;
    bool has(std::string_view package) const { return find(package) != nullptr; }
    /// "name==version", for the one that is installed.
    std::string pinned(const std::string& package) const;
    /// An installed package, other than `except`, whose own requirement rules out that version.
    std::string objector_to(std::string_view package, std::string_view version, std::string_view except = {}) const;

    /// Whether a command may fetch it by its name: the tables know that name, or it was installed from an index.
    bool may_fetch(std::string_view package) const;
    /// Whether it was installed from a folder, a repository or a file, and so an index has at most a namesake.
    bool is_own_build(std::string_view package) const;

    /// Why there are no steps for these requirements.
    Message refusal(const Strings& requirements) const;
    /// A fix with these steps, or else the refusal.
    Fix fix(Message action, Steps steps, const Strings& requirements) const;
    /// Whether a lock file rules the environment, so that changes go through its project.
    bool is_locked() const { return environment_ != nullptr && !environment_->project.tool.empty(); }
    bool is_pixis() const { return is_locked() && environment_->project.tool == "pixi"; }

    // Each of these gives no steps at all if a package may not be fetched.

    /// With conda, if all the packages are conda's.
    Steps install(const Strings& requirements, const InstallOptions& options = {}) const;
    /// For builds that conda does not have.
    Steps install_by_pip(std::vector<PackageSpec> packages, const InstallOptions& options = {}) const;
    Steps install_by_conda(const Strings& specs, const InstallOptions& options) const;
    /// "name==version", each from the index that has such a version.
    Steps install_pins(const Strings& pins, InstallOptions options = {}) const;
    Steps install_folder(const std::string& folder, const InstallOptions& options) const;
    /// The same version once more, from where it came, and nothing else.
    Steps reinstall(const std::string& package) const;
    /// The same for another Python or NumPy, which the very wheel that it came from would not serve.
    Steps rebuild(const std::string& package) const;

    /// For names that the user has given, which need not be known.
    Step install_as_typed(const Strings& requirements, const InstallOptions& options) const;
    Steps uninstall(const Strings& packages) const;
    /// What pip needs before it can use PyTorch's index; mostly nothing.
    Steps prepare_for_index(const Version& python) const;
    Step python(Strings arguments) const;
    /// The Python that the steps name; empty for whichever is on the path.
    std::string program() const { return environment_ != nullptr ? environment_->program : ""; }

private:
    bool uses_uv() const { return environment_ != nullptr && environment_->installer == "uv"; }
    Steps from_origin(const std::string& package) const;
    Steps reinstall_by_conda(const std::string& name) const;
    Step by_pip(PackageAction action, std::vector<PackageSpec> packages, const InstallOptions& options) const;
    Step by_conda(PackageAction action, std::vector<PackageSpec> packages, const InstallOptions& options) const;
    Step in_project(ProjectEdit edit, std::vector<PackageSpec> packages, const InstallOptions& options) const;
    Steps drop_from_project(const Strings& packages, const Strings& declared, const InstallOptions& options) const;

    const PythonEnvironment* environment_ = nullptr;
};

std::vector<PackageSpec> specs_of(const Strings& requirements, const std::string& cuda = {});

}  // namespace triage
