#include "core/fixes/planner/installer.h"

#include "core/base/containers.h"
#include "core/fixes/commands.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/known_packages.h"

namespace triage {
namespace {

/// Every install by name passes here, since names and versions come from logs and metadata. Empty if all are in order.
std::vector<Command> refusal_of(const Installer& installer, const Strings& arguments) {
    static const Strings take_a_place{"--index-url", "--extra-index-url", "--target", "-e", "-r"};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (arguments[i].starts_with('-') || (i > 0 && has(take_a_place, arguments[i - 1])))
            continue;
        const Requirement wanted = parse_requirement(arguments[i]);
        if (!installer.may_fetch(wanted.name) || !wanted.url.empty())
            return {{.withheld = wanted.name.empty() ? arguments[i] : wanted.name}};
    }
    return {};
}

}  // namespace

bool is_withheld(const std::vector<Command>& commands) {
    return any_of(commands, [](const Command& command) { return !command.withheld.empty(); });
}

Installer::Installer(const Case& c, std::string_view package) : platform_(c.system.platform) {
    // An inspection only lists environments, and says nothing of which is in use.
    for (const PythonEnvironment& each : c.facts.environments) {
        if (each.installed.contains(package) || (environment_ == nullptr && !each.installed.empty()))
            environment_ = environment_ != nullptr && has(package) ? environment_ : &each;
    }
    if (environment_ == nullptr && !c.program.environment.program.empty())
        environment_ = &c.program.environment;
}

const Installed* Installer::find(std::string_view package) const {
    if (environment_ == nullptr)
        return nullptr;
    const auto found = environment_->installed.find(package);
    return found != environment_->installed.end() ? &found->second : nullptr;
}

std::string Installer::pinned(const std::string& package) const {
    return has(package) && !find(package)->version.empty() ? package + "==" + find(package)->version : package;
}

std::string Installer::objector_to(std::string_view package, std::string_view version, std::string_view except) const {
    if (environment_ == nullptr)
        return {};
    for (const auto& [name, installed] : environment_->installed) {
        if (name != except && any_of(installed.requirements, [&](const Requirement& each) {
                return each.name == package && each.extra().empty() && !each.allows(version);
            }))
            return name;
    }
    return {};
}

std::vector<Command> Installer::python(const Strings& arguments) const {
    Strings words{environment_ != nullptr && !environment_->program.empty() ? environment_->program : "python"};
    append(words, arguments);
    return command_line(platform_, words);
}

std::vector<Command> Installer::pip(const char* verb, const Strings& arguments) const {
    if (!uses_uv()) {
        const bool lacks_pip = environment_ != nullptr && !environment_->program.empty() && !environment_->has_pip;
        std::vector<Command> commands = lacks_pip ? python({"-m", "ensurepip"}) : std::vector<Command>();
        Strings words{"-m", "pip", verb};
        append(words, arguments);
        append(commands, python(words));
        return commands;
    }
    Strings words{"uv", "pip", verb};
    append(words, arguments);
    if (!environment_->prefix.empty())
        append(words, {"-p", environment_->program.empty() ? environment_->prefix : environment_->program});
    return command_line(platform_, words);
}

bool Installer::is_own_build(std::string_view package) const {
    const Installed* installed = find(package);
    if (installed == nullptr || installed->from_conda)
        return false;
    if (installed->origin.kind == Provenance::Kind::unknown)
        return !is_known_package(package);
    return installed->origin.kind != Provenance::Kind::index || is_project_package(package);
}

bool Installer::may_fetch(std::string_view package) const {
    return is_known_package(package) || (has(package) && !is_own_build(package));
}

std::vector<Command> Installer::install_by_pip(const Strings& arguments) const {
    const std::vector<Command> refusal = refusal_of(*this, arguments);
    return refusal.empty() ? pip("install", arguments) : refusal;
}

std::vector<Command> Installer::install(const Strings& arguments) const {
    // pip over a package of conda's leaves conda with a wrong picture.
    const bool all_from_conda = all_of(arguments, [this](const std::string& argument) {
        const Installed* installed = find(parse_requirement(argument).name);
        return installed != nullptr && installed->from_conda && !contains(argument, "[") && !contains(argument, "+");
    });
    if (!all_from_conda || arguments.empty())
        return install_by_pip(arguments);
    Strings words{environment_->conda, "install", "-y", "-p", environment_->prefix};
    append(words, arguments);
    return command_line(platform_, words);
}

std::vector<Command> Installer::uninstall(const Strings& packages) const {
    Strings arguments = uses_uv() ? Strings() : Strings{"-y"};
    append(arguments, packages);
    return pip("uninstall", arguments);
}

std::vector<Command> Installer::from_origin(const std::string& package) const {
    const Installed& installed = *find(package);
    if (installed.origin.location.empty())
        return {{.withheld = package}};
    Strings arguments{"--force-reinstall", "--no-deps", "--no-cache-dir"};
    // An extension must be compiled against the torch that will load it, and an isolated build does not see that one.
    const bool needs_torch =
        installed.links_framework || is_project_package(package) ||
        any_of(installed.requirements, [](const Requirement& each) { return each.name == "torch"; });
    if (needs_torch && installed.origin.kind != Provenance::Kind::wheel)
        arguments.emplace_back("--no-build-isolation");
    if (installed.origin.kind == Provenance::Kind::editable)
        arguments.emplace_back("-e");
    arguments.push_back(installed.origin.location);
    return pip("install", arguments);
}

std::vector<Command> Installer::reinstall(const std::string& package) const {
    if (is_own_build(package))
        return from_origin(package);
    if (has(package) && find(package)->from_conda)
        return command_line(platform_, {environment_->conda, "install", "-y", "-p", environment_->prefix,
                                        "--force-reinstall", pinned(package)});
    Strings arguments{"--force-reinstall", "--no-deps", "--no-cache-dir", pinned(package)};
    // Builds with a local version are on PyTorch's own index.
    const Family* family = family_of(package);
    if (const std::string variant(after(pinned(package), "+")); family != nullptr && family->twin && !variant.empty())
        append(arguments, {"--index-url", "https://download.pytorch.org/whl/" + variant});
    return install_by_pip(arguments);
}

std::vector<Command> Installer::rebuild(const std::string& package) const {
    if (!has(package) || (is_own_build(package) && find(package)->origin.kind == Provenance::Kind::wheel))
        return {{.withheld = package}};
    return reinstall(package);
}

}  // namespace triage
