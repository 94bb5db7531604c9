#include "core/base/containers.h"
#include "core/knowledge/frameworks.h"
#include "core/rules/advice/advice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Finding cpu_only(const Report& report, const Package& package) {
    // Many projects use a second framework on the CPU alone, on purpose.
    const bool has_gpu_package = any_of(
        report.packages, [](const Package& other) { return !other.cpu_only && !other.name.starts_with("nvidia-"); });
    const bool usually_meant_for_gpu = package.name == "torch" || package.name == "paddlepaddle";
    const bool matters = !report.targets.empty() && (usually_meant_for_gpu || !has_gpu_package);
    const Target target = report.targets.empty() ? Target() : report.targets.front();
    Finding finding = make_finding("python.cpu-only-build", matters ? Severity::warning : Severity::info,
                                   Confidence::derived, target_values(target));
    advise_on_package(finding, package, target);
    return finding;
}

/// Frameworks accept a newer cuDNN of the same major release, and refuse an older one.
bool loads_wrong_cudnn(const Package& package) {
    const Version built(package.built_cudnn);
    const Version loaded(package.loads_cudnn);
    return !package.name.starts_with("nvidia-") && built && loaded.count() >= 2 && loaded.release() < built.release();
}

}  // namespace

Findings python_packages(const Report& report) {
    Findings findings;
    for (const Package& package : report.packages) {
        if (package.cpu_only)
            findings.push_back(cpu_only(report, package));
        if (!loads_wrong_cudnn(package))
            continue;
        const bool shadowed = !package.bundled_cudnn_path.empty() && !contains(package.cudnn_path, "nvidia");
        findings.push_back(make_finding(shadowed ? "cudnn.version-mismatch/shadowed" : "cudnn.version-mismatch",
                                        Severity::error, Confidence::derived,
                                        {{"package", package.name},
                                         {"built", package.built_cudnn},
                                         {"loaded", package.loads_cudnn},
                                         {"path", package.cudnn_path},
                                         {"better_path", shadowed ? package.bundled_cudnn_path : ""}}));
    }
    return findings;
}

}  // namespace triage
