#include "core/fixes/steps.h"

#include "core/base/containers.h"

namespace triage {
namespace {

/// Containers run as root, and mostly have no sudo.
bool needs_sudo(const Case& c) {
    return c.system.container.value != true && !c.facts.image;
}

Platform system_of(const Step& step) {
    const auto linux_if = [](bool holds) { return holds ? Platform::gnu_linux : Platform::unknown; };
    if (const auto* variable = std::get_if<SetVariable>(&step))
        return linux_if(variable->name.starts_with("LD_"));
    if (const auto* file = std::get_if<MoveFile>(&step))
        return linux_if(file->edit == FileEdit::link);
    if (const auto* manual = std::get_if<Manual>(&step))
        return manual->only_on;
    const auto* change = std::get_if<SystemChange>(&step);
    if (change == nullptr || change->action == SystemAction::driver)
        return Platform::unknown;
    if (change->action == SystemAction::winget)
        return Platform::windows;
    return linux_if(change->sudo || change->action != SystemAction::command);
}

}  // namespace

Steps whole(std::initializer_list<Steps> parts) {
    Steps all;
    for (const Steps& part : parts) {
        if (part.empty())
            return {};
        append(all, part);
    }
    return all;
}

Steps without_repeats(Steps steps) {
    Strings removed;
    Steps kept;
    for (Step& step : steps) {
        if (auto* project = std::get_if<EditProject>(&step); project != nullptr && removes_packages(step)) {
            std::erase_if(project->packages, [&removed](const PackageSpec& each) { return has(removed, each.name); });
            for (const PackageSpec& package : project->packages)
                removed.push_back(package.name);
            if (project->packages.empty())
                continue;
        }
        kept.push_back(std::move(step));
    }
    return kept;
}

SystemChange apt_install(const Case& c, Strings packages) {
    return {.action = SystemAction::apt, .names = std::move(packages), .sudo = needs_sudo(c)};
}

SystemChange dnf_install(const Case& c, Strings packages) {
    return {.action = SystemAction::dnf, .names = std::move(packages), .sudo = needs_sudo(c)};
}

SystemChange winget_install(std::string id) {
    return {.action = SystemAction::winget, .names = {std::move(id)}};
}

Fix unset_fix(const std::string& variable) {
    return {{"fix.unset", {{"variable", variable}}}, {SetVariable{.name = variable, .edit = VariableEdit::unset}}};
}

bool suits(const Step& step, Platform platform) {
    const Platform own = system_of(step);
    return own == Platform::unknown || (own == Platform::windows) == (platform == Platform::windows);
}

const std::vector<PackageSpec>* installed_by(const Step& step) {
    if (const auto* change = std::get_if<ChangePackages>(&step))
        return change->action == PackageAction::install ? &change->packages : nullptr;
    const auto* project = std::get_if<EditProject>(&step);
    return project != nullptr && project->edit == ProjectEdit::add_dependencies ? &project->packages : nullptr;
}

std::vector<PackageSpec> installed_by(const Steps& steps) {
    std::vector<PackageSpec> all;
    for (const Step& step : steps) {
        if (const auto* packages = installed_by(step))
            append(all, *packages);
    }
    return all;
}

bool removes_packages(const Step& step) {
    const auto* change = std::get_if<ChangePackages>(&step);
    const auto* project = std::get_if<EditProject>(&step);
    return (change != nullptr && change->action == PackageAction::remove) ||
           (project != nullptr && project->edit == ProjectEdit::remove_dependencies);
}

const SystemChange* driver_update_in(const Steps& steps) {
    for (const Step& step : steps) {
        if (const auto* change = std::get_if<SystemChange>(&step);
            change != nullptr && change->action == SystemAction::driver)
            return change;
    }
    return nullptr;
}

Values variables_after(const Steps& steps, Platform platform) {
    Values variables;
    for (const Step& step : steps) {
        const auto* variable = std::get_if<SetVariable>(&step);
        if (variable == nullptr || variable->expands || !variable->value_from.empty() || !variable->launcher.empty())
            return {};
        const char* separator = platform == Platform::windows ? ";" : ":";
        variables[variable->name] = variable->value + (variable->was.empty() ? "" : separator + variable->was);
    }
    return variables;
}

}  // namespace triage
