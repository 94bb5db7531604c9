#include "core/fixes/guard.h"

#include "core/base/containers.h"
#include "core/fixes/planner/installer.h"
#include "core/fixes/release_fixes.h"
#include "core/fixes/steps.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/image_choice.h"

namespace triage {
namespace {

/// An installer would answer "already satisfied". A package without a version is taken to have the right one.
bool is_satisfied(const PackageSpec& wanted, const Case& c) {
    const Requirement requirement = parse_requirement(wanted.requirement);
    const auto satisfies = [&](const Package& package) {
        return package.name == requirement.name && !package.cpu_only &&
               (package.version.empty() ? requirement.pin().empty() : requirement.allows(package.version));
    };
    const Installer installer(c, requirement.name);
    if (requirement.name.empty() || !requirement.extras.empty())
        return false;
    if (const Installed* installed = installer.find(requirement.name))
        return requirement.allows(installed->version);
    return satisfies(c.program.package) || any_of(c.facts.packages, satisfies);
}

/// Whether the step changes packages whichever are there.
bool always_acts(const Step& step) {
    const auto* change = std::get_if<ChangePackages>(&step);
    if (const auto* project = std::get_if<EditProject>(&step); change == nullptr)
        return removes_packages(step) || (project != nullptr && project->options.upgrade);
    const InstallOptions& options = change->options;
    return removes_packages(step) || change->action == PackageAction::create_environment || options.upgrade ||
           options.reinstall || options.repair || !options.target.empty();
}

bool is_already_there(const Steps& steps, const Case& c, const Target& target) {
    const std::vector<PackageSpec> packages = installed_by(steps);
    if (const SystemChange* update = driver_update_in(steps); update != nullptr && packages.empty())
        return !update->driver.empty() && !target.driver.empty() && Version(target.driver) >= Version(update->driver);
    return !packages.empty() && !any_of(steps, always_acts) &&
           all_of(packages, [&c](const PackageSpec& package) { return is_satisfied(package, c); });
}

/// The builds that the steps bring, by a package manager or by hand.
std::vector<PackageSpec> builds_in(const Steps& steps) {
    std::vector<PackageSpec> builds = installed_by(steps);
    for (const Step& step : steps) {
        if (const auto* manual = std::get_if<Manual>(&step))
            builds.push_back({.name = manual->library, .cuda = manual->cuda});
    }
    return builds;
}

bool can_run(const PackageSpec& build, const Target& target) {
    const Version cuda(build.cuda);
    const Version driver = driver_of(target);
    const Version floor =
        oldest_driver_for_runtime(cuda.count() == 1 ? Version(cuda.first(), 0) : cuda, target.platform);
    if (driver && driver.first() < floor.first())
        return false;
    if (!build.images.empty())
        return target.sm() == 0 || choose_image(build.images, {.arch = target.sm()}).loads();
    // Within a major release, older code serves newer GPUs and no GPU is dropped.
    const Architecture* gpu = architecture(target.sm());
    return !cuda || gpu == nullptr ||
           (cuda.first() >= gpu->first_toolkit.first() &&
            (!gpu->last_toolkit || cuda.first() <= gpu->last_toolkit.first()));
}

Objection objection_for_one(const Steps& steps, Target target) {
    if (const SystemChange* update = driver_update_in(steps)) {
        const Architecture* gpu = architecture(target.sm());
        if (gpu != nullptr && gpu->dropped_by(Version(update->driver)))
            return Objection::gpu_dropped;
        target.driver = std::max(driver_of(target), Version(update->driver)).text();
    }
    const bool all_run =
        all_of(builds_in(steps), [&target](const PackageSpec& build) { return can_run(build, target); });
    return all_run ? Objection::none : Objection::cannot_run;
}

/// A finding that names no GPU is about them all.
std::vector<Target> targets_of(const Case& c, const Finding& finding) {
    std::vector<Target> named = c.system.targets;
    std::erase_if(named, [&finding](const Target& target) {
        return target.label() != value_of(finding.values, "gpu") || target.driver != value_of(finding.values, "driver");
    });
    return named.empty() ? c.system.targets : named;
}

void add_remark(Finding& finding, Message remark) {
    if (!any_of(finding.remarks, [&remark](const Message& other) { return other.key == remark.key; }))
        finding.remarks.push_back(std::move(remark));
}

/// A variable that a launcher sets cannot be changed from the user's shell, so the fix is to be made in the launcher.
void send_to_launcher(const Run& run, Finding& finding, Fix& fix) {
    for (Step& step : fix.steps) {
        auto* variable = std::get_if<SetVariable>(&step);
        if (variable == nullptr || !variable->line.empty() || !run.set_by.contains(variable->name))
            continue;
        variable->launcher = run.set_by.at(variable->name);
        if (fix.steps.size() == 1 && value_of(fix.action.values, "variable") == variable->name) {
            fix.action.values["launcher"] = variable->launcher;
            fix.side_effect = {};
        } else {
            add_remark(finding,
                       {"remark.set-by-launcher",
                        {{"launcher", variable->launcher}, {"variable", variable->name}, {"value", variable->value}}});
        }
        fix.simulated = false;
    }
}

/// Whether a fix may stay. One that cannot work leaves a word on why, and the way that is still open.
bool admit(const Case& c, Finding& finding, const Fix& fix, std::vector<Fix>& substitutes) {
    const auto is_library = [](const Step& step) {
        return std::holds_alternative<Manual>(step) && !std::get<Manual>(step).library.empty();
    };
    if (any_of(fix.steps, is_library) && finding.values.contains("better_path"))
        return false;
    for (const Target& target : targets_of(c, finding)) {
        const Objection objection = objection_to(fix, c, target);
        if (objection == Objection::none)
            continue;
        if (driver_update_in(fix.steps) != nullptr)
            finding.values.erase("needed_driver");
        if (objection == Objection::gpu_dropped)
            add_remark(finding, {"remark.no-newer-driver"});
        if (objection == Objection::cannot_run) {
            Values values = target_values(target);
            for (const PackageSpec& build : builds_in(fix.steps)) {
                if (!build.cuda.empty())
                    values.emplace("release", build.cuda);
            }
            add_remark(finding, {"remark.release-cannot-run", values});
        }
        if (objection >= Objection::gpu_dropped) {
            add_values(finding, target_values(target));
            substitutes = {other_release_fix(target, "")};
        }
        return false;
    }
    return true;
}

}  // namespace

bool share_a_machine(const Target& a, const Target& b) {
    return (a.local && b.local) || (!a.source.empty() && a.source == b.source);
}

Objection objection_to(const Fix& fix, const Case& c, const Target& target) {
    const Platform platform = fix.place.platform != Platform::unknown ? fix.place.platform : c.system.platform;
    if (!all_of(fix.steps, [platform](const Step& step) { return suits(step, platform); }))
        return Objection::other_system;
    if (is_already_there(fix.steps, c, target))
        return Objection::already_there;
    Objection worst = objection_for_one(fix.steps, target);
    for (const Target& other : c.system.targets) {
        if (share_a_machine(target, other))
            worst = std::max(worst, objection_for_one(fix.steps, other));
    }
    return worst;
}

void pass_guard(const Case& c, Finding& finding) {
    std::vector<Fix> substitutes;
    for (Fix& fix : std::exchange(finding.fixes, {})) {
        send_to_launcher(c.facts.run, finding, fix);
        // Many laptops have a Radeon beside the NVIDIA GPU that was named or seen.
        if (c.system.tells_of_other_maker && c.target().sm() == 0 && c.target().driver.empty() &&
            any_of(installed_by(fix.steps), [](const PackageSpec& each) { return !each.cuda.empty(); }))
            fix.steps.clear();
        if (admit(c, finding, fix, substitutes))
            finding.fixes.push_back(std::move(fix));
    }
    if (finding.fixes.empty())
        finding.fixes = std::move(substitutes);
    // The catalogue has Windows' and WSL's own wording of some sentences.
    if (c.system.platform == Platform::windows)
        add_values(finding, {{"system", "windows"}});
    if (c.system.wsl.measured() && c.system.wsl.value == true)
        add_values(finding, {{"within", "wsl"}});
    for (Finding& consequence : finding.consequences)
        pass_guard(c, consequence);
}

}  // namespace triage
