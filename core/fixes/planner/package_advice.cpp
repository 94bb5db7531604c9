#include "core/fixes/planner/package_advice.h"

#include "core/base/containers.h"
#include "core/fixes/guard.h"
#include "core/fixes/planner/conda_advice.h"
#include "core/fixes/planner/plan.h"
#include "core/fixes/release_fixes.h"
#include "core/fixes/steps.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/image_choice.h"
#include "core/knowledge/knowledge.h"
#include "core/knowledge/packages.h"

namespace triage {
namespace {

Setting setting_for(const Case& c, const Package& package, const Target& target) {
    Setting setting{.python = Version(package.python).release(),
                    .platform = c.system.platform == Platform::windows ? Platform::windows : Platform::gnu_linux};
    setting.python = setting.python.count() >= 2 ? setting.python : Version();
    // Where nothing hints at the Python, the set must serve the oldest that is still in wide use.
    if (!setting.python && package.version.empty())
        setting.python = {3, 10};
    for (const Target& other : c.system.targets) {
        if (share_a_machine(target, other))
            setting.targets.push_back(other);
    }
    setting.targets.push_back(target);
    return setting;
}

bool goes_with_torch(const Family& family) {
    return family.name == "torch" || needs_torch(family);
}

/// What has to move with torch. Where the environment is not seen, its usual two companions are taken to be there.
std::vector<BuildConstraint> companions_of(const Family& moved, const Installer& installer) {
    std::vector<BuildConstraint> constraints;
    for (const Family& family : goes_with_torch(moved) ? families() : std::vector<Family>()) {
        const Installed* installed = installer.find(family.name);
        if (family.name != moved.name &&
            (installer.knows_packages() ? installed != nullptr && goes_with_torch(family) : family.twin))
            constraints.push_back(
                {.family = family_of(family.name), .installed = installed != nullptr ? installed->version : ""});
    }
    return constraints;
}

/// What the installed packages that the tables lack ask of a family, as a specifier.
std::string asked_by_others(const Family& family, const Installer& installer) {
    Strings clauses;
    if (!installer.knows_packages())
        return {};
    for (const auto& [name, installed] : installer.environment()->installed) {
        for (const Requirement& requirement : installed.requirements) {
            if (family_of(name) == nullptr && requirement.extra().empty() && !requirement.specifier.empty() &&
                family_of(requirement.name) == &family)
                add_unique(clauses, requirement.specifier);
        }
    }
    return join(clauses, ",");
}

Selection with_companions(BuildConstraint moved, const Installer& installer, const Setting& setting) {
    // They have a say unless that leaves nothing to install.
    BuildConstraint narrowed = moved;
    narrowed.specifier = join(words(moved.specifier + "," + asked_by_others(*moved.family, installer), ","), ",");
    if (narrowed.specifier != moved.specifier && !solve({narrowed}, setting).empty())
        moved = narrowed;
    std::vector<BuildConstraint> constraints = companions_of(*moved.family, installer);
    constraints.insert(constraints.begin(), moved);
    Selection alone = solve({moved}, setting);
    // Companions that are only guessed at must not hold the framework back.
    if (!installer.knows_packages() && !alone.empty())
        constraints.front().specifier = "==" + alone.front()->version;
    for (; constraints.size() > 1; constraints.pop_back()) {
        if (Selection together = solve(constraints, setting); !together.empty())
            return together;
    }
    return alone;
}

/// A log may name neither GPU nor driver. Builds for CUDA 12 run on the most drivers, and where no version is to be
/// kept, the GPU is taken to be any from Turing to Blackwell.
Selection for_most_machines(const Case& c, const BuildConstraint& moved, const Installer& installer,
                            const Setting& setting) {
    Setting wary = setting;
    for (Target& target : wary.targets)
        target.cuda = driver_of(target) ? target.cuda : "12.8";
    if (c.target().sm() == 0 && moved.installed.empty())
        append(wary.targets, {{.arch = 75}, {.arch = 120}});
    // PyPI's torch has no CUDA on Windows, whereas a line for PyTorch's own index serves both systems.
    if (c.system.may_be_windows && (moved.family->name == "torch" || moved.family->twin))
        wary.platform = Platform::windows;
    Selection selection = c.facts.log.line_count > 0 ? with_companions(moved, installer, wary) : Selection();
    // The two systems' builds of one name need not serve the same GPUs and drivers.
    if (std::exchange(wary.platform, setting.platform) != setting.platform && !selection.empty()) {
        const BuildConstraint same{moved.family, "==" + std::string(before(selection.front()->version, "+")),
                                   selection.front()->cuda};
        if (solve({same}, wary).empty() && !solve({same}, {.python = wary.python, .platform = wary.platform}).empty())
            selection = with_companions(moved, installer, wary);
    }
    return selection.empty() ? with_companions(moved, installer, setting) : selection;
}

/// For a build that fits by the tables, and has failed all the same. A part of it may have less code than the rest.
Selection for_later_cuda(const Build& failed, const Installer& installer, const Setting& setting) {
    Selection found;
    for (const Build& build : builds_of(*failed.family)) {
        const bool is_later = build.cuda.first() > failed.cuda.first() &&
                              Version(build.version).release() == Version(failed.version).release();
        if (found.empty() && is_later)
            found = with_companions({failed.family, "==" + std::string(before(build.version, "+")), build.cuda},
                                    installer, setting);
    }
    return found;
}

Fix package_fix(const Case& c, const Package& package, const Target& target) {
    const Family* family = family_of(package.name);
    const bool knows_enough = target.sm() != 0 || driver_of(target) || package.cpu_only;
    if (family == nullptr || !knows_enough || (!package.machine.empty() && cpu_named(package.machine) == Cpu::unknown))
        return other_release_fix(target, "");
    Setting setting = setting_for(c, package, target);
    const Installer seen(c, package.name);
    const Selection selection = for_most_machines(c, {.family = family, .installed = package.version}, seen, setting);
    if (selection.empty() && c.facts.log.line_count > 0 && !c.facts.run && setting.python &&
        setting.python < Version(3, 10)) {
        // Newer builds have no wheels for so old a Python.
        setting.python = {3, 11};
        if (const Selection later =
                for_most_machines(c, {.family = family, .installed = package.version}, seen, setting);
            !later.empty()) {
            PythonEnvironment old = seen.environment() != nullptr ? *seen.environment() : PythonEnvironment();
            if (old.conda.empty() && c.system.setting == "conda")
                old.conda = "conda";
            return {{"fix.install-under-newer-python", {{"replacement", names_of(later)}, {"cuda", cuda_of(later)}}},
                    steps_in_new_environment(later, Installer(&old), setting),
                    {"side-effect.new-environment"}};
        }
    }
    if (selection.empty()) {
        const Platform own = std::exchange(setting.platform, Platform::gnu_linux);
        const bool only_elsewhere =
            own == Platform::windows && !any_of(builds_of(*family), [&](const Build& build) {
                return build.platform == own && Version(build.version) >= Version(package.version);
            });
        return only_elsewhere ? Fix{{"fix.needs-linux"}} : other_release_fix(target, "");
    }
    const Build& build = *selection.front();
    if (!package.cpu_only && Version(build.version) == Version(package.version) &&
        build.cuda == Version(package.built_cuda)) {
        const Selection later = c.facts.packages.empty() ? for_later_cuda(build, seen, setting) : Selection();
        return later.empty() ? other_release_fix(target, "")
                             : fix_for(later, seen, setting, {package.name, package.version});
    }
    Fix fix = fix_for(selection, seen, setting, {package.name, package.version});
    if (package.installer == "conda" && (!seen.has(package.name) || seen.find(package.name)->conda_name.empty()))
        fix.side_effect = {"side-effect.pip-over-conda"};
    return fix;
}

/// A torch that suits the GPU is replaced for what people choose first, such as a server, but not for a mere add-on.
bool is_minor_to_torch(const Case& c, const Family& family, const Setting& setting) {
    const Package& torch = c.program.package;
    return torch.name == "torch" && !torch.version.empty() && !torch.cpu_only && needs_torch(family) && !family.twin &&
           !has_trait(family.name, PackageTrait::offered) && !builds_of(family).front().from_source &&
           !solve({{&family}}, setting).empty() &&
           !solve({{family_of("torch"), "==" + torch.version}}, setting).empty();
}

/// The tables lack an add-on's oldest releases, and its builds on PyTorch's own index. With torch pinned, the installer
/// finds the one that goes with it, or fails and changes nothing more.
Fix add_on_beside_torch(const Case& c, const std::string& name, const Installer& installer, bool is_absent) {
    InstallOptions options{.wheel_only = true};
    if (c.program.cuda_is_stated)
        options.extra_index = "https://download.pytorch.org/whl/cu" + replace_all(c.program.cuda.text(), ".", "");
    Steps steps = is_absent ? Steps() : installer.uninstall({name});
    append(steps, installer.install({name, "torch==" + c.program.package.version}, options));
    return {{"fix.install-builds", {{"replacement", name}}}, steps};
}

}  // namespace

Fix fix_for(const Selection& selection, const Installer& installer, const Setting& setting,
            const Replacement& replacement) {
    return {{"fix.install-builds", {{"replacement", names_of(selection)}, {"cuda", cuda_of(selection)}}},
            steps_for(selection, installer, setting, replacement),
            {is_on_pypi(selection) ? "side-effect.replaces-from-pypi" : "side-effect.replaces-package"}};
}

Fix fix_after_change(Message action, const Selection& selection, const Installer& installer, const Setting& given,
                     Setting changed) {
    Fix fix{.action = std::move(action), .place = {changed.platform}};
    const auto has_driver = [](const Target& target) { return static_cast<bool>(driver_of(target)); };
    if (any_of(given.targets, has_driver) && !any_of(changed.targets, has_driver))
        fix.steps.emplace_back(
            SystemChange{.action = SystemAction::driver, .driver = driver_needed(selection, changed).text()});
    if (changed.python == given.python) {
        append(fix.steps,
               steps_for(selection, changed.platform == given.platform ? installer : Installer(nullptr), changed));
        return fix;
    }
    // Of the Pythons that will do, the one that most other packages have wheels for.
    const Values range = python_range(selection);
    const Version last(range.at("last"));
    changed.python = std::max(Version(range.at("first")), last ? std::min(last, Version(3, 12)) : Version(3, 12));
    append(fix.steps, steps_in_new_environment(selection, installer, changed));
    fix.action.values["new_python"] = changed.python.text();
    fix.side_effect = {"side-effect.new-environment"};
    return fix;
}

std::string fitted(const Case& c, const std::string& requirement) {
    const BuildConstraint constraint = constraint_for(parse_requirement(requirement));
    if (constraint.family == nullptr || !constraint.family->name.starts_with("nvidia-"))
        return requirement;
    const Platform platform = c.system.platform == Platform::windows ? Platform::windows : Platform::gnu_linux;
    const Selection fitting = solve({constraint}, {.targets = c.system.targets, .platform = platform});
    return fitting.empty() || fitting == solve({constraint}, {.platform = platform}) ? requirement
                                                                                     : fitting.front()->pinned();
}

Step extension_architecture(int sm) {
    return SetVariable{"TORCH_CUDA_ARCH_LIST", capability_text(sm)};
}

Fix moving_framework(const Case& c, const Installer& installer, const BuildConstraint& framework) {
    const PythonEnvironment* environment = installer.environment();
    const Setting setting{.targets = c.system.targets,
                          .python = environment != nullptr ? Version(environment->version).release() : Version(),
                          .platform = environment != nullptr && environment->platform != Platform::unknown
                                          ? environment->platform
                                          : c.system.platform};
    const Selection selection = with_companions(framework, installer, setting);
    return selection.empty() ? Fix() : fix_for(selection, installer, setting);
}

Fix planned_for_log(const Case& c, const Requirement& requirement, const InstallOptions& options, bool is_absent) {
    BuildConstraint constraint = constraint_for(requirement);
    const Package& framework = c.program.package;
    if (constraint.family == nullptr || c.program.rocm)
        return {};
    Setting setting = setting_for(c, {.python = c.program.environment.version}, c.target());
    const Installer installer(c, constraint.family->name);
    const Family* torch = family_of("torch");
    const std::string torch_version = framework.name == "torch" ? framework.version : "";
    Selection selection;
    if (constraint.family == torch)
        constraint.installed = torch_version.empty() ? requirement.floor() : torch_version;
    else if (!torch_version.empty() && (goes_with_torch(*constraint.family) || constraint.family->name == "triton"))
        selection =
            solve({{torch, "==" + torch_version, c.program.cuda_is_stated ? c.program.cuda : Version()}, constraint},
                  setting);
    if (selection.empty() && requirement.specifier.empty() && is_minor_to_torch(c, *constraint.family, setting))
        return add_on_beside_torch(c, constraint.family->name, installer, is_absent);
    Replacement replacement{.options = options};
    if (!selection.empty() && !framework.cpu_only)
        replacement.kept = {"torch"};
    if (selection.empty())
        selection = for_most_machines(c, constraint, installer, setting);
    if (selection.empty())
        return {};
    const Build* asked =
        *find_first(selection, [&constraint](const Build* each) { return each->family == constraint.family; });
    // An add-on that goes with any CUDA is no reason to replace a torch that the log does not name.
    if (options.no_deps || (!asked->cuda && torch_version.empty()))
        selection = {asked};
    if (is_absent)
        replacement.kept.push_back(asked->install.name);
    else
        replacement.faulty = asked->install.name;
    if (replacement.faulty == framework.name)
        replacement.faulty_version = framework.version;
    return fix_for(selection, installer, setting, replacement);
}

std::optional<Fix> fix_doing_without(const Finding& finding, const Target& target) {
    const FixRecord* way_out = fix_that_holds(fault_record("python.no-build-fits")->fix, finding.values);
    if (!has_id(finding, "cuda.no-kernel-image") || way_out == nullptr || way_out->when.package.empty() ||
        target.sm() >= 80)
        return std::nullopt;
    return Fix{{"python.no-build-fits.fix"}};
}

void advise_on_package(const Case& c, Finding& finding, const Package& package, const Target& target) {
    add_values(finding, {{"package", package.name}, {"package_version", package.version}});
    const Fix fix = package_fix(c, package, target);
    const Architecture* gpu = architecture(target.sm());
    const Version built(package.built_cuda);
    const bool lacks_code = fix.steps.empty() && has_id(finding, "cuda.no-kernel-image") && gpu != nullptr;
    if (fix.steps.empty() && gpu != nullptr && gpu->tegra)
        finding.fixes.insert(finding.fixes.begin(), Fix{{"fix.build-for-jetson"}});
    else if (const std::optional<Fix> without = fix_doing_without(finding, target); lacks_code && without)
        finding.fixes = {*without};
    // A package whose own CUDA could have served this GPU simply leaves it out, and another CUDA is no cure.
    else if (lacks_code && built && gpu->built_by(built))
        finding.fixes.push_back({{"fix.other-build"}});
    else
        finding.fixes.insert(finding.fixes.begin(), fix);
    if (Fix by_conda = other_conda_build(Installer(c, package.name), package, target); !by_conda.steps.empty())
        finding.fixes.insert(finding.fixes.begin(), std::move(by_conda));
    if (package.bundles_cuda)
        finding.remarks.push_back({"remark.system-cuda-irrelevant"});
    // People look for their own architecture in a build's list, and distrust one that lacks it.
    const std::vector<PackageSpec> builds = installed_by(fix.steps);
    const PackageSpec* build = find_first(builds, [](const PackageSpec& each) { return !each.images.empty(); });
    if (build == nullptr)
        return;
    if (const Choice choice = choose_image(build->images, {.arch = target.sm()});
        choice.loads() && choice.image->sm != target.sm())
        finding.remarks.push_back({"remark.older-code-serves", {{"image", choice.image->name()}}});
}

}  // namespace triage
