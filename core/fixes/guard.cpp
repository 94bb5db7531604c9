#include "core/fixes/guard.h"

#include "core/base/containers.h"
#include "core/fixes/commands.h"
#include "core/fixes/planner/installer.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/advice/advice.h"
#include "core/rules/gpu_code/image_choice.h"

namespace triage {
namespace {

bool is_installed(const Effect& effect, const Package& package) {
    if (package.name != effect.package)
        return false;
    if (effect.package_version.empty())
        return true;
    return !package.cpu_only && Version(package.version) == Version(effect.package_version) &&
           Version(package.built_cuda) == Version(effect.cuda);
}

bool is_already_there(const Effect& effect, const Case& c, const Target& target) {
    if (!effect.driver.empty() && !target.driver.empty() && Version(target.driver) >= Version(effect.driver))
        return true;
    const auto installed = [&effect](const Package& package) { return is_installed(effect, package); };
    return !effect.package.empty() && (installed(c.program.package) || any_of(c.facts.packages, installed));
}

bool can_run(const Effect& effect, const Target& target) {
    const Version cuda(effect.cuda);
    const Version driver = driver_of(target);
    const Version floor =
        oldest_driver_for_runtime(cuda.count() == 1 ? Version(cuda.first(), 0) : cuda, target.platform);
    if (driver && driver.first() < floor.first())
        return false;
    if (!effect.images.empty())
        return target.sm() == 0 || choose_image(effect.images, {.arch = target.sm()}).loads();
    // Within a major release, older code serves newer GPUs and no GPU is dropped.
    const Architecture* gpu = architecture(target.sm());
    return !cuda || gpu == nullptr ||
           (cuda.first() >= gpu->first_toolkit.first() &&
            (!gpu->last_toolkit || cuda.first() <= gpu->last_toolkit.first()));
}

Objection objection_for_one(const Effect& effect, const Target& target) {
    const Architecture* gpu = architecture(target.sm());
    if (gpu != nullptr && gpu->dropped_by(Version(effect.driver)))
        return Objection::gpu_dropped;
    return can_run(effect, target) ? Objection::none : Objection::cannot_run;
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
void send_to_launcher(const Run& run, const Finding& finding, Fix& fix) {
    const std::string variable =
        value_of(fix.action.key == "fix.unset" ? finding.values : fix.action.values, "variable");
    if (const auto launcher = run.set_by.find(variable); launcher != run.set_by.end()) {
        fix.action.values["launcher"] = launcher->second;
        fix = {fix.action};
    }
}

/// The other steps go with a withheld one: an uninstall alone would leave things worse.
void withhold_unknown_packages(const Case& c, Fix& fix) {
    const Command* command = find_first(fix.commands, [](const Command& each) { return !each.withheld.empty(); });
    if (command == nullptr)
        return;
    const std::string name = command->withheld;
    fix = {{Installer(c, name).is_own_build(name) ? "fix.own-build" : "fix.unknown-package", {{"packages", name}}}};
}

/// Whether a fix may stay. One that cannot work leaves a word on why, and the way that is still open.
bool admit(const Case& c, Finding& finding, const Fix& fix, std::vector<Fix>& substitutes) {
    if (!fix.effect.library.empty() && finding.values.contains("better_path"))
        return false;
    for (const Target& target : targets_of(c, finding)) {
        const Objection objection = objection_to(fix, c, target);
        if (objection == Objection::none)
            continue;
        if (!fix.effect.driver.empty())
            finding.values.erase("needed_driver");
        if (objection == Objection::gpu_dropped)
            add_remark(finding, {"remark.no-newer-driver"});
        if (objection == Objection::cannot_run) {
            Values values = target_values(target);
            values["release"] = fix.effect.cuda;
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
    const Effect& effect = fix.effect;
    if (effect.system != Platform::unknown &&
        (effect.system == Platform::windows) != (c.system.platform == Platform::windows))
        return Objection::other_system;
    if (is_already_there(effect, c, target))
        return Objection::already_there;
    Objection worst = objection_for_one(effect, target);
    for (const Target& other : c.system.targets) {
        if (share_a_machine(target, other))
            worst = std::max(worst, objection_for_one(effect, other));
    }
    return worst;
}

void pass_guard(const Case& c, Finding& finding) {
    std::vector<Fix> substitutes;
    for (Fix& fix : std::exchange(finding.fixes, {})) {
        const Platform platform = fix.action.key == "fix.install-under-wsl" ? Platform::gnu_linux : c.system.platform;
        withhold_unknown_packages(c, fix);
        std::erase_if(fix.commands, [platform](const Command& command) { return !runs_on(command, platform); });
        send_to_launcher(c.facts.run, finding, fix);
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
