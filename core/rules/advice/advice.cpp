#include "core/rules/advice/advice.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"
#include "core/rules/gpu_code/image_choice.h"

namespace triage {
namespace {

/// The driver's version, or else the oldest that supports the CUDA release that it reports.
Version driver_of(const Target& target) {
    return target.driver.empty() ? driver_of_cuda(Version(target.cuda), target.platform) : Version(target.driver);
}

Version newest_toolkit(const Target& target) {
    const Architecture any_gpu;
    const Architecture* gpu = architecture(target.sm);
    const Version newest = newest_toolkit_for(gpu != nullptr ? *gpu : any_gpu, driver_of(target), target.platform);
    return newest || gpu == nullptr ? newest : newest_toolkit_for(*gpu, {}, target.platform);
}

const TorchWheel* torch_wheel_for(const Package& package, const Target& target) {
    const Version python = Version(package.python).release();
    const Version driver = driver_of(target);
    if (!package.machine.empty() && package.machine != "x86-64")
        return nullptr;
    return find_first(torch_wheels(), [&](const TorchWheel& wheel) {
        return !wheel.install.empty() &&
               (target.sm == 0 ? static_cast<bool>(driver) : choose_image(wheel.images, {.sm = target.sm}).loads()) &&
               (!driver || driver.first() >= oldest_driver_for_runtime(wheel.cuda, package.platform).first()) &&
               (python.count() < 2 || (python >= wheel.oldest_python && python <= wheel.newest_python));
    });
}

}  // namespace

Fix rebuild_fix(const Target& target) {
    const std::string number = std::to_string(target.sm);
    const Architecture* gpu = architecture(target.sm);
    Fix fix{.action = {"fix.rebuild"},
            .commands = {{Shell::any, "-gencode arch=compute_" + number + ",code=sm_" + number},
                         {Shell::any, "-DCMAKE_CUDA_ARCHITECTURES=" + number},
                         {Shell::any, "TORCH_CUDA_ARCH_LIST=" + capability_text(target.sm)}}};
    if (gpu == nullptr)
        return fix;
    fix.action.values = {{"first", gpu->first_toolkit.text()}};
    if (gpu->last_toolkit || driver_of(target))
        fix.action.values["last"] = newest_toolkit(target).text();
    return fix;
}

Fix other_release_fix(const Target& target, std::string_view library) {
    const Version newest = newest_toolkit(target);
    const Architecture* gpu = architecture(target.sm);
    if (!newest || (gpu == nullptr && !driver_of(target)))
        return {{"fix.other-build"}};
    Fix fix{
        {"fix.other-release",
         {{"last", newest.text()}, {"first", gpu != nullptr && !gpu->last_toolkit ? gpu->first_toolkit.text() : ""}}}};
    if (library_family(library) == LibraryFamily::cudnn && gpu != nullptr && target.sm < 75)
        fix.action.key = target.sm >= 50 ? "fix.older-cudnn" : "fix.much-older-cudnn";
    return fix;
}

std::optional<Fix> driver_fix(const Target& target, const Version& needed) {
    const Architecture* gpu = architecture(target.sm);
    const int last_branch = gpu != nullptr ? gpu->last_driver_branch : 0;
    if (last_branch != 0 && needed.first() >= last_branch + 5)
        return std::nullopt;
    return Fix{.action = {"fix.update-driver",
                          {{"needed_driver", needed.text()},
                           {"last_branch", last_branch != 0 ? std::to_string(last_branch) : ""}}},
               .side_effect = {"side-effect.driver"}};
}

Fix package_fix(const Package& package, const Target& target) {
    const Message replaces{package.installer == "conda" ? "side-effect.pip-over-conda"
                                                        : "side-effect.replaces-package"};
    if (const TorchWheel* wheel = package.name == "torch" ? torch_wheel_for(package, target) : nullptr) {
        return {{"fix.install-torch", {{"release", wheel->install}, {"cuda", wheel->cuda.text()}}},
                {{Shell::any, "python -m pip install torch==" + wheel->install + "+" + wheel->variant() +
                                  " --extra-index-url https://download.pytorch.org/whl/" + wheel->variant()}},
                replaces};
    }
    const Framework* framework = framework_of(package.name);
    for (int major = newest_toolkit(target).first(); framework != nullptr && major >= 11; --major) {
        const std::string name = framework->gpu_package(major);
        const Architecture* gpu = architecture(target.sm);
        if (name.empty() || name == package.name || (gpu != nullptr && gpu->first_toolkit.first() > major))
            continue;
        Fix fix{{"fix.install-package", {{"replacement", name}}}, {}, replaces};
        if (!contains(name, "["))
            fix.commands.push_back({Shell::any, "python -m pip uninstall " + package.name});
        fix.commands.push_back({Shell::any, "python -m pip install \"" + name + "\""});
        return fix;
    }
    return other_release_fix(target, "");
}

void advise_on_package(Finding& finding, const Package& package, const Target& target) {
    add_values(finding, {{"package", package.name}, {"package_version", package.version}});
    const Fix fix = package_fix(package, target);
    const Architecture* gpu = architecture(target.sm);
    const Version built(package.built_cuda);
    // A package whose own CUDA could have served this GPU simply leaves it out, and another CUDA is no cure.
    if (fix.commands.empty() && finding.id == "cuda.no-kernel-image" && gpu != nullptr && built && gpu->built_by(built))
        finding.fixes.push_back({{"fix.other-build"}});
    else
        finding.fixes.insert(finding.fixes.begin(), fix);
    if (package.bundles_cuda)
        finding.remarks.push_back({"remark.system-cuda-irrelevant"});
    const Version cuda(value_of(fix.action.values, "cuda").empty() ? package.built_cuda : fix.action.values.at("cuda"));
    if (package.name == "torch" && target.sm == 89 && built.first() == 10)
        finding.remarks.push_back({"remark.ampere-code-serves-ada"});
    if (package.name == "torch" && gpu != nullptr && cuda.count() >= 2 && cuda < gpu->first_toolkit)
        finding.remarks.push_back({"remark.nvrtc-next", {{"first", gpu->first_toolkit.text()}}});
}

std::vector<Command> set_variable(Platform platform, const std::string& name, const std::string& value,
                                  bool keep_old_value) {
    if (platform != Platform::windows)
        return {{Shell::sh,
                 "export " + name + "=" + quote_sh(value) + (keep_old_value ? "${" + name + ":+:$" + name + "}" : "")}};
    std::vector<Command> commands;
    if (is_safe_in_cmd_quotes(value))
        commands.push_back({Shell::cmd, "set \"" + name + "=" + value + (keep_old_value ? ";%" + name + "%\"" : "\"")});
    commands.push_back({Shell::powershell, "$env:" + name + " = " +
                                               (keep_old_value ? quote_powershell(value + ";") + " + $env:" + name
                                                               : quote_powershell(value))});
    return commands;
}

std::vector<Command> unset_variable(Platform platform, const std::string& name) {
    if (platform != Platform::windows)
        return {{Shell::sh, "unset " + name}};
    return {{Shell::cmd, "set " + name + "="}, {Shell::powershell, "Remove-Item Env:" + name}};
}

std::string image_names(std::vector<Image> images) {
    std::sort(images.begin(), images.end());
    Strings names;
    for (const Image& image : images)
        add_unique(names, image.name());
    return join(names, " ");
}

}  // namespace triage
