#include "core/rules/advice/advice.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"

namespace triage {

Version driver_of(const Target& target) {
    return target.driver.empty() ? driver_of_cuda(Version(target.cuda), target.platform) : Version(target.driver);
}

Version newest_toolkit(const Target& target) {
    const Architecture any_gpu;
    const Architecture* gpu = architecture(target.sm());
    const Version newest = newest_toolkit_for(gpu != nullptr ? *gpu : any_gpu, driver_of(target), target.platform);
    return newest || gpu == nullptr ? newest : newest_toolkit_for(*gpu, {}, target.platform);
}

Fix rebuild_fix(const Target& target) {
    const std::string number = std::to_string(target.sm());
    const Architecture* gpu = architecture(target.sm());
    Fix fix{.action = {"fix.rebuild"},
            .commands = {{Shell::any, "-gencode arch=compute_" + number + ",code=sm_" + number},
                         {Shell::any, "-DCMAKE_CUDA_ARCHITECTURES=" + number}}};
    append(fix.commands, set_variable(target.platform, "TORCH_CUDA_ARCH_LIST", capability_text(target.sm())));
    if (gpu == nullptr)
        return fix;
    fix.action.values = {{"first", gpu->first_toolkit.text()}};
    if (gpu->last_toolkit || driver_of(target))
        fix.action.values["last"] = newest_toolkit(target).text();
    return fix;
}

Fix other_release_fix(const Target& target, std::string_view library) {
    const Version newest = newest_toolkit(target);
    const Architecture* gpu = architecture(target.sm());
    if (!newest || (gpu == nullptr && !driver_of(target)))
        return {{"fix.other-build"}};
    Fix fix{
        {"fix.other-release",
         {{"last", newest.text()}, {"first", gpu != nullptr && !gpu->last_toolkit ? gpu->first_toolkit.text() : ""}}}};
    if (library_family(library) == LibraryFamily::cudnn && gpu != nullptr && target.sm() < 75)
        fix.action.key = target.sm() >= 50 ? "fix.older-cudnn" : "fix.much-older-cudnn";
    return fix;
}

void advise_on_old_driver(Finding& finding, const Target& target, const Version& needed) {
    const Architecture* gpu = architecture(target.sm());
    const int last_branch = gpu != nullptr ? gpu->last_driver_branch : 0;
    const Version installed = driver_of(target);
    // Support for a newer CUDA release comes only with the next branch.
    const Version least = needed || !installed ? needed : Version(std::to_string(installed.first() + 5));
    add_values(finding, {{"needed_driver", needed.text()}});
    finding.fixes.push_back({.action = {"fix.update-driver",
                                        {{"needed_driver", needed.text()},
                                         {"last_branch", last_branch != 0 ? std::to_string(last_branch) : ""}}},
                             .side_effect = {"side-effect.driver"},
                             .effect = {.driver = least.text()}});
}

Command apt_install(const Case& c, const std::string& packages) {
    // Containers run as root, and mostly have no sudo.
    const std::string sudo = c.system.container.value == true || c.facts.image ? "" : "sudo ";
    return {Shell::sh, sudo + "apt-get update && " + sudo + "apt-get install -y " + packages};
}

Fix unset_fix(Platform platform, const std::string& variable) {
    return {.action = {"fix.unset"}, .commands = unset_variable(platform, variable)};
}

std::string image_names(std::vector<Image> images) {
    std::sort(images.begin(), images.end());
    Strings names;
    for (const Image& image : images)
        add_unique(names, image.name());
    return join(names, " ");
}

}  // namespace triage
