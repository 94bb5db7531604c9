#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/planner/package_advice.h"
#include "core/fixes/release_fixes.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

void explain_architecture(Finding& finding, const Version& toolkit, const Target& target) {
    const Architecture* gpu = architecture(target.sm());
    const bool dropped =
        gpu != nullptr && gpu->last_toolkit && (toolkit ? toolkit.release() > gpu->last_toolkit : target.sm() < 75);
    if (dropped)
        set_kind(finding, "cuda.arch-unknown-to-compiler/dropped");
    add_values(finding, target_values(target));
    add_values(finding, {{"toolkit", toolkit.release().text()},
                         {"first", gpu != nullptr ? gpu->first_toolkit.text() : ""},
                         {"last", dropped ? gpu->last_toolkit.text() : ""}});
}

Finding refused(const Case& c, const Symptom& symptom, const CompilerRefusal& refusal) {
    const Target* same = find_first(
        c.system.targets, [&refusal](const Target& target) { return refusal.sm == 0 || target.sm() == refusal.sm; });
    // A build may ask for architectures that no GPU here has.
    const Target target = same != nullptr ? *same : Target{"", refusal.sm, c.target().driver, c.target().cuda};
    Finding finding = finding_from(c, symptom, "cuda.arch-unknown-to-compiler");
    const bool tried = symptom.seen.source == Source::probe;
    const Version toolkit = tried ? Version(c.facts.machine.build_tools.release) : c.system.toolkit;
    finding.severity = tried ? Severity::warning : finding.severity;
    // A release that knows the GPU is the system's, and the package has brought an older compiler of its own.
    const Architecture* own = architecture(target.sm());
    const Version brought = own != nullptr && own->built_by(c.program.cuda) ? Version() : c.program.cuda;
    explain_architecture(finding, refusal.at_run_time ? brought : toolkit, target);
    if (refusal.at_run_time && !c.program.package.name.empty())
        advise_on_package(c, finding, c.program.package, target);
    else if (refusal.at_run_time && c.program.python)
        finding.fixes.push_back(python_build_fix(target));
    // The compiler that refused cannot be one that knows the architecture.
    const Architecture* gpu = architecture(refusal.sm);
    if (!tried && !refusal.at_run_time && toolkit && gpu != nullptr && gpu->built_by(toolkit))
        suspect(finding, "cuda.arch-unknown-to-compiler/other-compiler");
    return finding;
}

void judge_toolkits(const Case& c, Ruling& ruling) {
    for (const Toolkit& toolkit : c.facts.machine.toolkits) {
        const Version version(toolkit.version);
        for (const Target& target : c.facts.targets) {
            const Architecture* gpu = architecture(target.sm());
            if (!version || gpu == nullptr || gpu->built_by(version) || has(toolkit.nvrtc_targets, target.sm()))
                continue;
            // A toolkit that is neither on PATH nor CUDA_HOME may be kept for another machine or an old project.
            const bool in_use = toolkit.active || toolkit.path == paths::normalise(paths::with_slashes(value_of(
                                                                      c.facts.machine.environment, "CUDA_HOME")));
            Finding finding = make_finding("cuda.arch-unknown-to-compiler", in_use ? Severity::warning : Severity::info,
                                           Confidence::derived, {{"path", toolkit.path}});
            explain_architecture(finding, version, target);
            ruling.add(std::move(finding));
        }
    }
}

}  // namespace

Ruling toolkit_fit(const Case& c) {
    Ruling ruling;
    judge_toolkits(c, ruling);
    for (const auto& [symptom, refusal] : c.symptoms_of<CompilerRefusal>())
        ruling.add(refused(c, symptom, refusal), &symptom);
    if (!c.facts.machine.inspected)
        return ruling;
    const bool runtime_refused = any_of(c.symptoms_of<RuntimeRefusal>(), [](const auto& seen) {
        return seen.second.toolkit != nullptr && seen.second.toolkit->active;
    });
    const bool cuda_works =
        any_of(c.facts.devices, [](const Device& device) { return device.api == Api::cuda && device.usable; });
    const char* without_gpu = cuda_works ? "" : "skipped.no-cuda-device";
    ruling.report(CheckKey::toolkits, ruling.found_fault() || runtime_refused,
                  c.facts.machine.toolkits.empty() ? "skipped.none-installed" : without_gpu);
    return ruling;
}

}  // namespace triage
