#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/advice/advice.h"
#include "core/rules/rules.h"

namespace triage {

Finding unknown_to_compiler(const Version& toolkit, const Target& target, Severity severity) {
    const Architecture* gpu = architecture(target.sm);
    const bool dropped =
        gpu != nullptr && gpu->last_toolkit && (toolkit ? toolkit.release() > gpu->last_toolkit : target.sm < 75);
    Finding finding = make_finding(dropped ? "cuda.arch-unknown-to-compiler/dropped" : "cuda.arch-unknown-to-compiler",
                                   severity, Confidence::derived, target_values(target));
    add_values(finding, {{"toolkit", toolkit.release().text()},
                         {"first", gpu != nullptr ? gpu->first_toolkit.text() : ""},
                         {"last", dropped ? gpu->last_toolkit.text() : ""}});
    return finding;
}

Findings toolkit_fit(const Report& report) {
    constexpr int insufficient_driver = 35;
    Findings findings;
    for (const Toolkit& toolkit : report.machine.toolkits) {
        const Version version(toolkit.version);
        // A toolkit that is not the one on PATH may be kept for another machine or an old project.
        const Severity severity = toolkit.active ? Severity::warning : Severity::info;
        for (const Target& target : report.targets) {
            const Architecture* gpu = architecture(target.sm);
            const bool nvrtc_knows = has(toolkit.nvrtc_targets, target.sm);
            if (version && gpu != nullptr && !gpu->built_by(version) && !nvrtc_knows)
                add_values(findings.emplace_back(unknown_to_compiler(version, target, severity)),
                           {{"path", toolkit.path}});
        }
        const Version driver_cuda(report.machine.cuda.cuda);
        if (report.targets.empty() || toolkit.runtime.code != insufficient_driver || !driver_cuda ||
            driver_cuda >= version.release())
            continue;
        const Target& target = report.targets.front();
        Finding finding =
            make_finding("cuda.driver-too-old/toolkit", severity, Confidence::measured, target_values(target));
        add_values(finding, {{"cuda", version.release().text()}, {"path", toolkit.path}});
        advise_on_old_driver(finding, target, oldest_driver_for_runtime(version, target.platform));
        finding.fixes.push_back(other_release_fix(target, ""));
        findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace triage
