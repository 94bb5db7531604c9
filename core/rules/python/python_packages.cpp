#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/planner/lasting.h"
#include "core/fixes/planner/package_advice.h"
#include "core/knowledge/frameworks.h"
#include "core/rules/python/package_faults.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Finding without_gpu_code(const Case& c, Finding finding, Package package) {
    add_values(finding, target_values(c.target()));
    package.cpu_only = true;
    if (!package.name.empty())
        advise_on_package(c, finding, package, c.target());
    return finding;
}

/// Many projects use a second framework on the CPU alone, on purpose.
bool was_meant_for_gpu(const Facts& facts, const Package& package) {
    const Framework* framework = framework_of(package.name);
    const bool has_gpu_package = any_of(
        facts.packages, [](const Package& other) { return !other.cpu_only && !other.name.starts_with("nvidia-"); });
    return !facts.targets.empty() && (framework == nullptr || framework->meant_for_gpu || !has_gpu_package);
}

/// The package's own cuDNN would do, if the folder with the other one did not come first.
void advise_on_shadowed_cudnn(const Case& c, Finding& finding, const Package& package) {
    const std::string folder = package.bundled_cudnn_path.substr(0, package.bundled_cudnn_path.find_last_of("/\\"));
    set_kind(finding, "cudnn.version-mismatch/shadowed");
    add_values(finding, {{"better_path", package.bundled_cudnn_path}});
    finding.fixes.push_back(
        folder_first(c, package.name, folder, {std::string(paths::name(package.bundled_cudnn_path))}));
}

/// Then the rule for loads names the one that it needs.
bool misses_cudnn(const Case& c, const Package& package) {
    const PythonEnvironment* environment = Installer(c, package.name).environment();
    return environment != nullptr && any_of(value_of(environment->missed, package.name), [](const MissedLibrary& each) {
               return each.wheel.starts_with("nvidia-cudnn");
           });
}

Finding wrong_cudnn(const Case& c, const Package& package) {
    Finding finding = make_finding("cudnn.version-mismatch", Severity::error, Confidence::derived,
                                   {{"package", package.name},
                                    {"provider", "nvidia-cudnn"},
                                    {"built", package.built_cudnn},
                                    {"loaded", package.loads_cudnn},
                                    {"path", package.cudnn_path}});
    if (!package.bundled_cudnn_path.empty() && !contains(package.cudnn_path, "-packages"))
        advise_on_shadowed_cudnn(c, finding, package);
    return finding;
}

}  // namespace

Ruling python_packages(const Case& c) {
    Ruling ruling;
    for (const Package& package : c.facts.packages) {
        const Severity severity = was_meant_for_gpu(c.facts, package) ? Severity::warning : Severity::info;
        if (package.cpu_only)
            ruling.add(
                without_gpu_code(c, make_finding("python.cpu-only-build", severity, Confidence::derived), package));
        if (loads_wrong_cudnn(package) && !misses_cudnn(c, package))
            ruling.add(wrong_cudnn(c, package));
    }
    if (!c.facts.packages.empty())
        ruling.report(CheckKey::packages, ruling.found_fault());
    // What a run has loaded says better than its words which build is meant.
    const Package* seen =
        c.facts.run ? find_first(c.facts.packages, [](const Package& each) { return each.cpu_only; }) : nullptr;
    const bool is_loaded =
        any_of(c.facts.packages, [&c](const Package& each) { return each.name == c.program.package.name; });
    for (const auto& [symptom, build] : c.symptoms_of<CpuOnlyBuild>())
        ruling.add(without_gpu_code(c, finding_from(c, symptom, "python.cpu-only-build"),
                                    seen != nullptr && !is_loaded ? *seen : c.program.package),
                   &symptom);
    return ruling;
}

}  // namespace triage
