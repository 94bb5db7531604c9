#pragma once

#include "core/rules/findings.h"

namespace triage {

/// Spells package commands for one environment: with its own installer, and naming it, so that nothing has to be
/// activated first. Where no environment is known, they are for whichever `python` is on the path.
class Installer {
public:
    /// For the environment that has the package.
    Installer(const Case& c, std::string_view package);
    Installer(const PythonEnvironment* environment, Platform platform)
        : environment_(environment), platform_(platform) {}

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

    /// `arguments` are requirements and pip's options. If one may not be fetched, the command is withheld.
    std::vector<Command> install(const Strings& arguments) const;
    /// For builds that conda does not have.
    std::vector<Command> install_by_pip(const Strings& arguments) const;
    std::vector<Command> uninstall(const Strings& packages) const;
    /// The same version once more, from where it came, and nothing else.
    std::vector<Command> reinstall(const std::string& package) const;
    /// The same for another Python or NumPy, which the very wheel that it came from would not serve.
    std::vector<Command> rebuild(const std::string& package) const;
    std::vector<Command> python(const Strings& arguments) const;

private:
    bool uses_uv() const { return environment_ != nullptr && environment_->installer == "uv"; }
    std::vector<Command> from_origin(const std::string& package) const;
    std::vector<Command> pip(const char* verb, const Strings& arguments) const;

    const PythonEnvironment* environment_ = nullptr;
    Platform platform_;
};

bool is_withheld(const std::vector<Command>& commands);

}  // namespace triage
