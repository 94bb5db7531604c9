#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/advice/advice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Finding about(std::string_view kind, Severity severity, const Report& report, Values values = {}) {
    const DriverLibrary& library = report.machine.cudnn.library;
    Finding finding = make_finding(kind, severity, Confidence::measured, std::move(values));
    add_values(finding, {{"cudnn", library.version}, {"path", library.path}, {"cuda", library.cuda}});
    if (!report.targets.empty())
        add_values(finding, target_values(report.targets.front()));
    return finding;
}

std::optional<Finding> mixed_parts(const Report& report) {
    const Cudnn& cudnn = report.machine.cudnn;
    const auto exact = [](const CudnnPart& part) { return Version(part.version).count() >= 3; };
    const CudnnPart* first = find_first(cudnn.parts, exact);
    const CudnnPart* other = find_first(cudnn.parts, [&](const CudnnPart& part) {
        return exact(part) && Version(part.version) != Version(first->version);
    });
    if (other == nullptr && !contains(cudnn.start.log, "VERSION_MISMATCH") && cudnn.start.code != 1002)
        return std::nullopt;
    Finding finding = about("cudnn.version-mismatch/parts", Severity::error, report,
                            other == nullptr ? Values()
                                             : Values{{"library", std::string(paths::name(other->path))},
                                                      {"path", other->path},
                                                      {"library_version", other->version},
                                                      {"detail", first->version}});
    for (const CudnnPart& part : cudnn.parts)
        finding.evidence.push_back({{"evidence.part", {{"copy", part.path}, {"copy_version", part.version}}}});
    return finding;
}

/// Only a cuDNN that the user named, or asked to run, is known to be in use.
Finding does_not_start(const Report& report, const std::string& status, Severity severity) {
    const Target target = report.targets.empty() ? Target() : report.targets.front();
    const Version built(report.machine.cudnn.library.cuda);
    Finding finding = about("cudnn.failed", severity, report, {{"status", status}});
    if (!target.cuda.empty() && built.first() > Version(target.cuda).first()) {
        set_kind(finding, "cuda.driver-too-old/cudnn");
        finding.fixes.push_back(other_release_fix(target, "libcudnn.so"));
    } else if (contains(status, "ARCH_MISMATCH") ||
               (target.sm != 0 && target.sm < 75 && Version(report.machine.cudnn.library.version) >= Version(9, 11))) {
        set_kind(finding, "cuda.no-kernel-image");
        add_values(finding, {{"library", "cuDNN " + report.machine.cudnn.library.version}});
        finding.fixes.push_back(other_release_fix(target, "libcudnn.so"));
    }
    return finding;
}

Finding refusal(const Report& report) {
    const std::vector<ConvolutionTrial>& trials = report.machine.cudnn.trials;
    const ConvolutionTrial& own = trials.front();
    if (own.step.starts_with("cuMemAlloc") || contains(own.status, "ALLOC"))
        return about("cuda.out-of-memory", Severity::error, report);
    const ConvolutionTrial* works =
        find_first(trials, [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::passed; });
    if (works == nullptr)
        return does_not_start(report, own.status, Severity::error);
    const bool other_activation_fuses = any_of(trials, [](const ConvolutionTrial& trial) {
        return trial.change == "activation" && trial.outcome == Outcome::passed;
    });
    const std::string blamed = works->change == "fusion" && other_activation_fuses ? "activation" : works->change;
    Finding finding = about(
        "cudnn.not-supported/" + std::string(blamed == "activation" ? blamed : "setting"), Severity::error, report,
        {{"blamed", blamed}, {"activation", own.setup.activation}, {"status", own.status}, {"step", own.step}});
    for (const ConvolutionTrial& trial : trials) {
        if (trial.outcome == Outcome::passed && (trial.change != "everything" || &trial == works))
            finding.evidence.push_back({{"evidence.variation-works", {{"change", trial.change}}}});
    }
    finding.remarks.push_back({"remark.install-healthy"});
    finding.fixes.push_back({{"fix.convolution", {{"change", works->change}}}});
    return finding;
}

}  // namespace

Findings cudnn_state(const Report& report) {
    const Cudnn& cudnn = report.machine.cudnn;
    const bool asked = report.kind == ReportKind::conv;
    const Severity severity = asked ? Severity::error : Severity::warning;
    if (!cudnn.library.loaded)
        return asked && cudnn.library.tried
                   ? Findings{about("loader.library-missing/cudnn", severity, report,
                                    {{"library", "cuDNN"}, {"detail", cudnn.library.load_error}})}
                   : Findings();
    if (const auto mixed = mixed_parts(report))
        return {*mixed};
    if (cudnn.start.outcome == Outcome::refused)
        return {does_not_start(report, cudnn.start.log, severity)};
    if (const ConvolutionTrial* wrong =
            find_first(cudnn.trials, [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::wrong; }))
        return {about("probe.wrong-result/cudnn", Severity::error, report,
                      {{"type", wrong->setup.type}, {"algorithm", std::to_string(wrong->algorithm)}})};
    if (cudnn.trials.empty() || cudnn.trials.front().outcome != Outcome::refused)
        return {};
    if (asked)
        return {refusal(report)};
    // Every healthy install refuses some algorithms and activations, but none refuses all.
    const bool some_pass =
        any_of(cudnn.trials, [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::passed; });
    return some_pass ? Findings() : Findings{does_not_start(report, cudnn.trials.front().status, severity)};
}

}  // namespace triage
