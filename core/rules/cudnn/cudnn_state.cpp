#include "core/base/containers.h"
#include "core/fixes/release_fixes.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/gpu_code/refusals.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

/// cuDNN and cuBLAS report a full GPU, or a GPU or driver that they do not suit, as a failure of their own.
void explain_failure(const Case& c, Finding& finding) {
    const Target& target = c.target();
    const Architecture* gpu = architecture(target.sm());
    const bool dropped_gpu = target.sm() != 0 && target.sm() < 75 && Version(c.program.cudnn) >= Version(9, 11);
    if (!target.cuda.empty() && Version(c.program.cudnn_cuda).first() > Version(target.cuda).first()) {
        set_kind(finding, "cuda.driver-too-old/cudnn");
        finding.fixes.push_back(other_release_fix(target, "libcudnn.so"));
    } else if (dropped_gpu || contains(value_of(finding.values, "status"), "ARCH_MISMATCH")) {
        add_values(finding, {{"library", "cuDNN " + c.program.cudnn}});
        explain_refusal(c, finding, {.library = "libcudnn.so"}, target);
    } else if (gpu != nullptr && c.program.cuda && c.program.cuda.first() < gpu->first_toolkit.first()) {
        explain_unseen_refusal(c, finding, {}, target);
    }
}

/// The probe has tried the refused convolution again with one change at a time.
void blame_setting(Finding& finding, const std::vector<ConvolutionTrial>& trials, const ConvolutionTrial& works) {
    const bool other_activation_fuses = any_of(trials, [](const ConvolutionTrial& trial) {
        return trial.change == "activation" && trial.outcome == Outcome::passed;
    });
    const std::string blamed = works.change == "fusion" && other_activation_fuses ? "activation" : works.change;
    set_kind(finding, "cudnn.not-supported/setting");
    if (blamed == "activation")
        set_kind(finding, "cudnn.not-supported/activation");
    add_values(finding, {{"blamed", blamed}});
    for (const ConvolutionTrial& trial : trials) {
        if (trial.outcome == Outcome::passed && (trial.change != "everything" || &trial == &works))
            finding.evidence.push_back({{"evidence.variation-works", {{"change", trial.change}}}});
    }
    if (any_of(trials, [](const ConvolutionTrial& trial) {
            return trial.change == "api" && trial.outcome == Outcome::refused;
        }))
        finding.evidence.push_back({{"evidence.both-apis-refuse"}});
    finding.remarks.push_back({"remark.other-convolutions-ran"});
    // The standard fix for an activation is to run it unfused.
    if (blamed != "activation" || works.change != "fusion")
        finding.fixes.push_back({{"fix.convolution", {{"change", works.change}}}});
}

void explain_refused_call(const Case& c, Finding& finding) {
    const std::vector<ConvolutionTrial>& trials = c.facts.machine.cudnn.trials;
    add_values(finding, {{"cudnn", c.program.cudnn}});
    if (const auto* works = find_first(trials, [](const auto& trial) { return trial.outcome == Outcome::passed; });
        works != nullptr && works != trials.data()) {
        blame_setting(finding, trials, *works);
    } else if (c.program.fused_convolution) {
        suspect(finding, "cudnn.not-supported/activation");
        add_values(finding, {{"activation", c.program.activation}});
    } else if (c.program.batch_norm) {
        suspect(finding, "cudnn.not-supported/batch-norm");
    }
}

Finding finding_for(const Case& c, const Symptom& symptom, LibrarySign sign) {
    Finding finding = finding_from(c, symptom, "cudnn.failed");
    add_values(finding, target_values(c.target()));
    if (!c.facts.run.cudnn_reason.empty())
        finding.evidence.push_back({{"evidence.cudnn-reason", {{"cudnn_reason", c.facts.run.cudnn_reason}}}});
    if (sign == LibrarySign::mixed_cudnn) {
        set_kind(finding, "cudnn.version-mismatch/parts");
        for (const CudnnPart& part : c.facts.machine.cudnn.parts)
            finding.evidence.push_back({{"evidence.part", {{"copy", part.path}, {"copy_version", part.version}}}});
    } else if (sign == LibrarySign::cudnn_refusal) {
        set_kind(finding, "cudnn.not-supported");
        explain_refused_call(c, finding);
    } else {
        if (sign == LibrarySign::library_start_failure)
            set_kind(finding, "cuda.out-of-memory/hidden");
        if (sign == LibrarySign::graph_failure)
            set_kind(finding, "cudnn.failed/graph");
        explain_failure(c, finding);
        // A cuDNN that an inspection merely finds is not known to be in use.
        if (c.facts.machine.inspected ? c.facts.machine.libraries_from.empty() : sign == LibrarySign::graph_failure)
            finding.severity = Severity::warning;
    }
    return finding;
}

Finding about_probed_copy(const Case& c, FindingKind kind, const Values& values) {
    const DriverLibrary& library = c.facts.machine.cudnn.library;
    Finding finding = make_finding(kind, Severity::error, Confidence::measured, values);
    add_values(finding, {{"cudnn", library.version}, {"path", library.path}, {"cuda", library.cuda}});
    add_values(finding, target_values(c.target()));
    return finding;
}

std::string_view why_unchecked(const Facts& facts) {
    const Cudnn& cudnn = facts.machine.cudnn;
    if (!cudnn.library.tried && (facts.cancelled || any_of(facts.machine.probes, [](const ProbeRun& run) {
                                     return run.ending == Ending::timed_out;
                                 })))
        return "skipped.not-reached";
    if (!cudnn.library.tried)
        return facts.machine.libraries_from.empty() ? "skipped.quick" : "skipped.none-installed";
    if (!cudnn.library.loaded)
        return facts.machine.cudnn_copies.empty() ? "skipped.none-installed" : "skipped.cudnn-off-path";
    if (any_of(cudnn.trials, [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::passed; }))
        return {};
    return facts.targets.empty() ? "skipped.no-cuda-device" : "skipped.not-reached";
}

}  // namespace

Ruling cudnn_state(const Case& c) {
    const Machine& machine = c.facts.machine;
    const Cudnn& cudnn = machine.cudnn;
    Ruling ruling;
    for (const auto& [symptom, failure] : c.symptoms_of<LibraryFailure>())
        ruling.add(finding_for(c, symptom, failure.sign), &symptom);
    if (cudnn.library.tried && !cudnn.library.loaded && (!machine.inspected || !machine.libraries_from.empty()))
        ruling.add(about_probed_copy(c, "loader.library-missing/cudnn",
                                     {{"library", "cuDNN"}, {"detail", cudnn.library.load_error}}));
    const auto* wrong = find_first(cudnn.trials, [](const auto& trial) { return trial.outcome == Outcome::wrong; });
    // With its heuristics missing, cuDNN 9.19 falls back to an engine that computes wrongly.
    if (wrong != nullptr && wrong->setup.graph && !ruling.found_fault())
        ruling.add(about_probed_copy(c, "cudnn.failed/graph", {}));
    if (wrong != nullptr && !ruling.found_fault())
        ruling.add(about_probed_copy(c, "probe.wrong-result/cudnn",
                                     {{"type", wrong->setup.type}, {"algorithm", std::to_string(wrong->algorithm)}}));
    if (machine.inspected || any_of(machine.probes, [](const ProbeRun& run) { return run.name == "cuDNN"; }))
        ruling.report(CheckKey::cudnn, ruling.found_fault(), why_unchecked(c.facts));
    return ruling;
}

}  // namespace triage
