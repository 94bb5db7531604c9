#include "core/rules/advice/package_advice.h"

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/frameworks.h"
#include "core/rules/advice/advice.h"
#include "core/rules/advice/guard.h"
#include "core/rules/gpu_code/image_choice.h"

namespace triage {
namespace {

void add_torch_wheels(std::vector<Fix>& fixes, const Package& package, const Target& target) {
    const Version python = Version(package.python).release();
    const bool knows_enough = target.sm != 0 || driver_of(target);
    if (package.name != "torch" || !knows_enough || (!package.machine.empty() && package.machine != "x86-64"))
        return;
    for (const TorchWheel& wheel : torch_wheels()) {
        if (wheel.install.empty() ||
            (python.count() >= 2 && (python < wheel.oldest_python || python > wheel.newest_python)))
            continue;
        fixes.push_back(
            {.action = {"fix.install-torch", {{"release", wheel.install}, {"cuda", wheel.cuda.text()}}},
             .commands = {{Shell::any, "python -m pip install torch==" + wheel.install + "+" + wheel.variant() +
                                           " --extra-index-url https://download.pytorch.org/whl/" + wheel.variant()}},
             .effect = {.package = package.name,
                        .package_version = wheel.install,
                        .cuda = wheel.cuda.text(),
                        .images = wheel.images}});
    }
}

void add_gpu_packages(std::vector<Fix>& fixes, const Package& package, const Target& target) {
    const Framework* framework = framework_of(package.name);
    for (int major = newest_toolkit(target).first(); framework != nullptr && major >= 11; --major) {
        const std::string name = framework->gpu_package(major);
        if (name.empty())
            continue;
        Fix fix{.action = {"fix.install-package", {{"replacement", name}}},
                .effect = {.system = framework->gpu_system, .package = name, .cuda = std::to_string(major)}};
        if (!contains(name, "["))
            fix.commands.push_back({Shell::any, "python -m pip uninstall " + package.name});
        fix.commands.push_back({Shell::any, "python -m pip install \"" + name + "\""});
        fixes.push_back(std::move(fix));
    }
}

Fix package_fix(const Case& c, const Package& package, const Target& target) {
    std::vector<Fix> newest_first;
    add_torch_wheels(newest_first, package, target);
    add_gpu_packages(newest_first, package, target);
    for (Fix& fix : newest_first) {
        const Objection objection = objection_to(fix, c, target);
        if (objection == Objection::other_system)
            return {{"fix.needs-linux"}};
        if (objection == Objection::none) {
            fix.side_effect = {package.installer == "conda" ? "side-effect.pip-over-conda"
                                                            : "side-effect.replaces-package"};
            return fix;
        }
    }
    return other_release_fix(target, "");
}

}  // namespace

void advise_on_package(const Case& c, Finding& finding, const Package& package, const Target& target) {
    add_values(finding, {{"package", package.name}, {"package_version", package.version}});
    const Fix fix = package_fix(c, package, target);
    const Architecture* gpu = architecture(target.sm);
    const Version built(package.built_cuda);
    // A package whose own CUDA could have served this GPU simply leaves it out, and another CUDA is no cure.
    if (fix.commands.empty() && has_id(finding, "cuda.no-kernel-image") && gpu != nullptr && built &&
        gpu->built_by(built))
        finding.fixes.push_back({{"fix.other-build"}});
    else
        finding.fixes.insert(finding.fixes.begin(), fix);
    if (package.bundles_cuda)
        finding.remarks.push_back({"remark.system-cuda-irrelevant"});
    // People look for their own architecture in a build's list, and distrust one that lacks it.
    if (const Choice choice = choose_image(fix.effect.images, {.sm = target.sm});
        choice.loads() && choice.image->sm != target.sm)
        finding.remarks.push_back({"remark.older-code-serves", {{"image", choice.image->name()}}});
    if (const Version cuda(fix.effect.cuda); gpu != nullptr && cuda.count() >= 2 && cuda < gpu->first_toolkit)
        finding.remarks.push_back({"remark.nvrtc-next", {{"first", gpu->first_toolkit.text()}}});
}

}  // namespace triage
