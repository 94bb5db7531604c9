#include "core/fixes/planner/install.h"

#include "core/base/containers.h"
#include "core/fixes/planner/package_advice.h"
#include "core/fixes/release_fixes.h"
#include "core/fixes/steps.h"
#include "core/knowledge/known_packages.h"

namespace triage {
namespace {

/// A family's other names are patterns, which made-up names match too.
bool has_planned_builds(const Requirement& requirement) {
    const Family* family = family_of(requirement.name);
    return family != nullptr && requirement.url.empty() &&
           (family->name == requirement.name || is_known_package(requirement.name));
}

}  // namespace

Fix install_requirements(const Case& c, const Strings& requirements, const InstallOptions& options, Presence presence) {
    const Installer installer(c, requirements.empty() ? "" : parse_requirement(requirements.front()).name);
    Fix fix{{"fix.install-package", {{"replacement", join(requirements, ", ")}}}};
    if (options.editable && requirements.size() == 1)
        return {fix.action, installer.install_folder(requirements.front(), options)};
    Strings others;
    for (const std::string& text : requirements) {
        const Requirement requirement = parse_requirement(text);
        const auto is_same = [&](const PackageSpec& each) {
            return family_of(each.name) == family_of(requirement.name);
        };
        if (options.repair || !has_planned_builds(requirement)) {
            others.push_back(text);
        } else if (!any_of(installed_by(fix.steps), is_same)) {
            Fix planned = planned_for_log(c, requirement, options, presence == Presence::absent);
            if (planned.steps.empty())
                return {other_release_fix(c.target(), "").action};
            planned.steps.insert(planned.steps.begin(), fix.steps.begin(), fix.steps.end());
            fix = std::move(planned);
        }
    }
    if (others.empty() && options.requirements_file.empty())
        return fix;
    const Steps rest = installer.install(others, options);
    if (rest.empty())
        return {installer.refusal(others)};
    append(fix.steps, rest);
    return fix;
}

Steps remove_packages(const Case& c, const Strings& names) {
    const bool are_names = all_of(names, [](const std::string& name) { return !parse_requirement(name).name.empty(); });
    return names.empty() || !are_names ? Steps() : Installer(c, names.front()).uninstall(names);
}

Steps install_with_conda(const Case& c, const Strings& specs, const std::string& channel) {
    return Installer(c, "").install_by_conda(specs, {.channel = channel});
}

Step run_python(const Case& c, Strings arguments) {
    return Installer(c, "").python(std::move(arguments));
}

}  // namespace triage
