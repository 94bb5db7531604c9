#include "core/fixes/planner/installer.h"

#include "core/base/containers.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/conda_packages.h"
#include "core/knowledge/known_packages.h"

namespace triage {
namespace {

/// Every install by name passes here, since names and versions come from logs and metadata.
bool is_refused(const Installer& installer, const std::string& requirement) {
    const Requirement wanted = parse_requirement(requirement);
    return !installer.may_fetch(wanted.name) || !wanted.url.empty();
}

std::vector<PackageSpec> by_name(const Strings& names) {
    std::vector<PackageSpec> packages;
    for (const std::string& name : names)
        packages.push_back({name});
    return packages;
}

}  // namespace

std::vector<PackageSpec> specs_of(const Strings& requirements, const std::string& cuda) {
    std::vector<PackageSpec> packages;
    for (const std::string& requirement : requirements)
        packages.push_back(
            {canonical_package_name(requirement.substr(0, requirement.find_first_of("[=<>~!; @"))), requirement, cuda});
    return packages;
}

Installer::Installer(const Case& c, std::string_view package) {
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

Step Installer::python(Strings arguments) const {
    return ChangePackages{.action = PackageAction::run_python, .python = program(), .arguments = std::move(arguments)};
}

Step Installer::by_pip(PackageAction action, std::vector<PackageSpec> packages, const InstallOptions& options) const {
    return ChangePackages{action,
                          uses_uv() ? "uv" : "pip",
                          program(),
                          environment_ != nullptr ? environment_->prefix : "",
                          std::move(packages),
                          options,
                          !uses_uv() && !program().empty() && !environment_->has_pip};
}

Step Installer::by_conda(PackageAction action, std::vector<PackageSpec> packages, const InstallOptions& options) const {
    const bool is_seen = environment_ != nullptr && !environment_->conda.empty();
    return ChangePackages{
        action, is_seen ? environment_->conda : "conda", "", is_seen ? environment_->prefix : "", std::move(packages),
        options};
}

Step Installer::in_project(ProjectEdit edit, std::vector<PackageSpec> packages, const InstallOptions& options) const {
    return EditProject{.edit = edit,
                       .tool = environment_->project.tool,
                       .manifest = environment_->project.manifest,
                       .python = program(),
                       .packages = std::move(packages),
                       .options = options};
}

/// These tools refuse to remove what the manifest does not name.
Steps Installer::drop_from_project(const Strings& packages, const Strings& declared,
                                   const InstallOptions& options) const {
    Strings names = packages;
    std::erase_if(names, [&declared](const std::string& name) { return !triage::has(declared, name); });
    return names.empty() ? Steps() : Steps{in_project(ProjectEdit::remove_dependencies, by_name(names), options)};
}

bool Installer::is_own_build(std::string_view package) const {
    const Installed* installed = find(package);
    if (installed == nullptr || installed->from_conda || !installed->conda_name.empty())
        return false;
    if (installed->origin.kind == Provenance::Kind::unknown)
        return !is_known_package(package);
    return installed->origin.kind != Provenance::Kind::index || is_project_package(package);
}

bool Installer::may_fetch(std::string_view package) const {
    return is_known_package(package) || (has(package) && !is_own_build(package));
}

Message Installer::refusal(const Strings& requirements) const {
    const std::string* refused =
        find_first(requirements, [this](const std::string& each) { return is_refused(*this, each); });
    const std::string& text = refused != nullptr ? *refused : requirements.at(0);
    const std::string name = parse_requirement(text).name;
    return {is_own_build(name) ? "fix.own-build" : "fix.unknown-package", {{"packages", name.empty() ? text : name}}};
}

Fix Installer::fix(Message action, Steps steps, const Strings& requirements) const {
    return steps.empty() ? Fix{refusal(requirements)} : Fix{std::move(action), std::move(steps)};
}

Steps Installer::install_by_pip(std::vector<PackageSpec> packages, const InstallOptions& options) const {
    if (any_of(packages, [this](const PackageSpec& each) { return is_refused(*this, each.requirement); }))
        return {};
    // A source that an extra or a group has chosen cannot be replaced without rewriting those.
    const auto is_an_extras = [this](const PackageSpec& each) {
        return triage::has(environment_->project.sourced, each.name) &&
               !triage::has(environment_->project.declared, each.name);
    };
    // The others leave the lock file true, or cannot be said in it.
    if (!is_locked() || any_of(packages, is_an_extras) || options.reinstall || options.repair || packages.empty() ||
        !options.target.empty() || !options.find_links.empty())
        return {by_pip(PackageAction::install, std::move(packages), options)};
    // A new entry keeps the index of the old one, and pixi's table for an index cannot stand beside the old entry.
    const LockedProject& project = environment_->project;
    const bool has_index = !options.index.empty() || !options.extra_index.empty();
    Strings names;
    for (const PackageSpec& package : packages)
        names.push_back(package.name);
    Steps steps =
        drop_from_project(names, project.tool == "pixi" && has_index ? project.declared : project.sourced, {});
    steps.push_back(in_project(ProjectEdit::add_dependencies, std::move(packages), options));
    return steps;
}

Steps Installer::install_by_conda(const Strings& specs, const InstallOptions& options) const {
    if (is_pixis())
        return {in_project(ProjectEdit::add_dependencies, specs_of(specs), {.channel = "conda-forge"})};
    return {by_conda(PackageAction::install, specs_of(specs), options)};
}

Steps Installer::install_folder(const std::string& folder, const InstallOptions& options) const {
    return {by_pip(PackageAction::install, {{.requirement = folder}}, options)};
}

Steps Installer::install(const Strings& requirements, const InstallOptions& options) const {
    // pip over a package of conda's leaves conda with a wrong picture.
    const bool all_from_conda = all_of(requirements, [this](const std::string& requirement) {
        const Installed* installed = find(parse_requirement(requirement).name);
        return installed != nullptr && installed->from_conda && !contains(requirement, "[") &&
               !contains(requirement, "+");
    });
    if (!all_from_conda || requirements.empty() || options.no_deps || options.no_isolation)
        return install_by_pip(specs_of(requirements), options);
    return install_by_conda(requirements, options);
}

Step Installer::install_as_typed(const Strings& requirements, const InstallOptions& options) const {
    return is_locked() ? in_project(ProjectEdit::add_dependencies, specs_of(requirements), options)
                       : by_pip(PackageAction::install, specs_of(requirements), options);
}

Steps Installer::uninstall(const Strings& packages) const {
    Strings pips;
    Strings condas;
    for (const std::string& name : packages) {
        const std::string conda_name = has(name) ? find(name)->conda_name : "";
        add_unique(conda_name.empty() ? pips : condas, conda_name.empty() ? name : conda_name);
    }
    Steps steps = is_locked() ? drop_from_project(pips, environment_->project.declared, {}) : Steps();
    if (is_pixis()) {
        // conda-forge's CPU build is mostly asked for by a name of its own.
        for (const std::string& name : Strings(condas))
            condas.push_back(name + "-cpu");
        append(steps, drop_from_project(condas, environment_->project.declared_conda, {.channel = "conda-forge"}));
        return steps;
    }
    if (is_locked() && environment_->prefix.empty())
        return steps;
    if (!condas.empty())
        steps.push_back(by_conda(PackageAction::remove, by_name(condas), {}));
    if (!pips.empty())
        steps.push_back(by_pip(PackageAction::remove, by_name(pips), {}));
    return steps;
}

/// From 22.3 to 23.1, pip takes typing_extensions there for another package than typing-extensions, and gives up.
/// Python 3.12 cannot run those, and none before 3.7 can have them.
Steps Installer::prepare_for_index(const Version& python) const {
    const Version pip(has("pip") ? find("pip")->version : "");
    const bool may_fail = pip ? pip >= Version(22, 3) && pip < Version(23, 2)
                              : !python || (python >= Version(3, 7) && python < Version(3, 12));
    return may_fail && !uses_uv() && !is_locked()
               ? Steps{by_pip(PackageAction::install, specs_of({"pip"}), {.upgrade = true})}
               : Steps();
}

Steps Installer::from_origin(const std::string& package) const {
    const Installed& installed = *find(package);
    if (installed.origin.location.empty())
        return {};
    // An extension must be compiled against the torch that will load it, and an isolated build does not see that one.
    const bool needs_torch =
        installed.links_framework || is_project_package(package) ||
        any_of(installed.requirements, [](const Requirement& each) { return each.name == "torch"; });
    return {by_pip(PackageAction::install, {{package, installed.origin.location}},
                   {.reinstall = true,
                    .no_deps = true,
                    .no_isolation = needs_torch && installed.origin.kind != Provenance::Kind::wheel,
                    .no_cache = true,
                    .editable = installed.origin.kind == Provenance::Kind::editable})};
}

/// The very builds, with the package that has its libraries.
Steps Installer::reinstall_by_conda(const std::string& name) const {
    const CondaFamily* family = conda_family_of(name);
    Strings names{name};
    if (family != nullptr && environment_->conda_packages.contains(family->libraries))
        names.push_back(family->libraries);
    if (is_pixis()) {
        Strings command{"pixi", "reinstall", "--manifest-path", environment_->project.manifest};
        append(command, names);
        return {EditProject{.edit = ProjectEdit::run, .command = command}};
    }
    std::vector<PackageSpec> packages;
    for (const std::string& each : names) {
        const CondaPackage there = value_of(environment_->conda_packages, each);
        packages.push_back({family != nullptr ? family->package : each,
                            there.build.empty() ? each : each + "=" + there.version + "=" + there.build});
    }
    const bool is_conda_forges = contains(value_of(environment_->conda_packages, name).channel, "conda-forge");
    return {by_conda(PackageAction::install, packages,
                     {.reinstall = true, .channel = is_conda_forges ? "conda-forge" : ""})};
}

Steps Installer::reinstall(const std::string& package) const {
    if (is_own_build(package))
        return from_origin(package);
    if (has(package) && !find(package)->conda_name.empty())
        return reinstall_by_conda(find(package)->conda_name);
    return install_pins({pinned(package)}, {.reinstall = true, .no_deps = true, .no_cache = true});
}

Steps Installer::install_pins(const Strings& pins, InstallOptions options) const {
    // Builds with a local version are on PyTorch's own index.
    for (const std::string& pin : pins) {
        const Family* family = family_of(before(pin, "=="));
        if (const std::string variant(after(pin, "+")); family != nullptr && family->twin && !variant.empty())
            options.index = "https://download.pytorch.org/whl/" + variant;
    }
    return install_by_pip(specs_of(pins), options);
}

Steps Installer::rebuild(const std::string& package) const {
    if (!has(package) || (is_own_build(package) && find(package)->origin.kind == Provenance::Kind::wheel))
        return {};
    return reinstall(package);
}

}  // namespace triage
