#include <algorithm>
#include <set>

#include "core/base/containers.h"
#include "core/rules/gpu_code/image_choice.h"
#include "core/rules/gpu_code/verdicts.h"
#include "core/rules/log/log_context.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

using Rule = Findings (*)(const Report&);

/// Among findings of one severity, this is the order in which a program would run into them.
std::vector<Rule> rules_for(ReportKind kind) {
    switch (kind) {
        case ReportKind::inspect:
            return {driver_state, probe_endings, device_trials, cudnn_state, toolkit_fit, opencl_setup};
        case ReportKind::check:
            return {load_faults,     driver_state,   kernel_images, driver_versions,
                    python_packages, kernel_sources, file_state,    probe_endings};
        case ReportKind::explain:
            return {log_causes};
        case ReportKind::conv:
            return {driver_state, probe_endings, cudnn_state};
        default:
            return {};
    }
}

void predict_grids(Report& report) {
    const JitSetting jit = JitSetting::from(report.machine.environment);
    for (Device& device : report.devices) {
        for (Trial& cell : device.grid)
            cell.expected = choose_image(cell.images, {.sm = device.sm, .cuda = report.machine.cuda.cuda}, jit).code;
    }
}

/// Two rules can see one fault, as the loader and the probe both see a stub. The more severe sighting leads.
void fold_repeats(Findings& findings) {
    Findings kept;
    for (Finding& finding : findings) {
        const bool once_per_report = finding.id == "cuda.no-driver" || finding.id == "cudnn.version-mismatch";
        const auto same_target = [&finding](const Finding& other) {
            return value_of(other.values, "gpu") == value_of(finding.values, "gpu") &&
                   value_of(other.values, "driver") == value_of(finding.values, "driver");
        };
        Finding* first = find_first(kept, [&](const Finding& other) {
            return other.id == finding.id &&
                   (once_per_report || (finding.id == "cuda.driver-too-old" && same_target(other)));
        });
        if (first != nullptr && kind_of(*first) == "cuda.driver-too-old/zstd" && !finding.values.contains("reason"))
            std::swap(*first, finding);
        if (first == nullptr)
            kept.push_back(std::move(finding));
        else if (finding.severity != Severity::info)
            first->consequences.push_back(std::move(finding));
    }
    findings = std::move(kept);
}

void sort_by_severity(Findings& findings) {
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
}

/// The verdicts that speak for the subject. Code that is loaded by name does so only where there is no other.
std::set<Result> deciding_results(const Report& report) {
    const bool all_optional = all_of(report.gpu_libraries, [](const GpuLibrary& library) {
        return library.optional || library.code.groups.empty();
    });
    std::set<Result> results{Result::no_gpu_code};
    for (const GpuLibrary& library : report.gpu_libraries) {
        for (const Verdict& verdict : library.verdicts) {
            if (!library.optional || (all_optional && verdict.result <= Result::unknown))
                results.insert(verdict.result);
        }
    }
    return results;
}

std::pair<Status, std::string> check_outcome(const Report& report) {
    const std::set<Result> results = deciding_results(report);
    const Result worst = *results.rbegin();
    const bool has_code =
        any_of(report.gpu_libraries, [](const GpuLibrary& library) { return !library.code.groups.empty(); });
    if (any_of(report.files, [](const FileReport& file) { return !file.packer.empty(); }) && report.files.size() == 1)
        return {Status::unknown, "packed"};
    // Every framework links cuFFT, whose doubt should not make a healthy one look doubtful as a whole.
    const bool only_hidden =
        all_of(report.findings,
               [](const Finding& finding) {
                   return finding.id != "cuda.code-not-judged" || kind_of(finding) == "cuda.code-not-judged/hidden";
               }) &&
        !any_of(report.gpu_libraries, [](const GpuLibrary& library) { return library.unreadable; });
    if (worst == Result::unknown && only_hidden && results.contains(Result::native))
        return {Status::info, "runs-but-hidden"};
    if (worst == Result::unknown)
        return {Status::unknown, "partly-unknown"};
    if (report.targets.empty() && has_code)
        return {Status::info, "no-target"};
    if (!report.kernels.empty() && report.files.empty())
        return {Status::ok, "kernels-fit"};
    if (report.files.empty())
        return {Status::info, "no-binaries"};
    if (any_of(report.files,
               [](const FileReport& file) { return !file.system_seen && file.role != FileRole::plug_in; }))
        return {Status::info, "system-not-seen"};
    if (worst == Result::no_gpu_code)
        return {Status::ok, "loads"};
    return {Status::ok, worst == Result::jit ? "runs-after-jit" : "runs"};
}

std::pair<Status, std::string> outcome(const Report& report) {
    const Severity worst = report.findings.empty() ? Severity::info : report.findings.front().severity;
    if (worst != Severity::info) {
        const bool error = worst == Severity::error;
        return {error ? Status::error : Status::warning, error ? "error-" + name_of(report.kind) : "warning"};
    }
    if (report.cancelled)
        return {Status::unknown, "cancelled"};
    const auto passed = [&report](Api api) {
        return any_of(report.devices, [api](const Device& device) {
            return device.api == api && device.kernel.outcome == Outcome::passed;
        });
    };
    switch (report.kind) {
        case ReportKind::check:
            return check_outcome(report);
        case ReportKind::explain:
            return {Status::info, "no-fault-in-log"};
        case ReportKind::diff:
            return {Status::info, report.differences.empty() ? "same" : "different"};
        case ReportKind::conv: {
            const auto& trials = report.machine.cudnn.trials;
            return !trials.empty() && trials.front().outcome == Outcome::passed
                       ? std::pair(Status::ok, "convolution-works")
                       : std::pair(Status::unknown, "convolution-not-run");
        }
        default:
            if (passed(Api::cuda))
                return {Status::ok, "cuda-works"};
            return report.targets.empty() ? std::pair(Status::info, passed(Api::opencl) ? "opencl-only" : "no-gpu")
                                          : std::pair(Status::unknown, "gpu-not-tried");
    }
}

Platform platform_of(const Report& report) {
    if (!report.files.empty() && !report.files.front().machine.empty())
        return report.files.front().platform();
    return report.kind == ReportKind::explain ? LogContext(report).platform() : report.machine.platform;
}

}  // namespace

void judge(Report& report) {
    give_verdicts(report);
    predict_grids(report);
    if (report.kind == ReportKind::explain)
        add_logged_gpus(report);
    Findings findings;
    for (const Rule rule : rules_for(report.kind))
        append(findings, rule(report));
    sort_by_severity(findings);
    fold_repeats(findings);
    add_standard_advice(findings, platform_of(report));
    report.findings = std::move(findings);
    append(report.checks, list_checks(report));

    Strings gpus;
    for (const Target& target : report.targets)
        add_unique(gpus, target.label());
    const auto [status, sentence] = outcome(report);
    report.status = status;
    const Finding* unjudged =
        find_first(report.findings, [](const Finding& finding) { return finding.id == "cuda.code-not-judged"; });
    report.summary = {"summary." + sentence,
                      {{"gpus", shortlist(gpus, 3)}, {"count", std::to_string(report.differences.size())}}};
    if (unjudged != nullptr)
        report.summary.values["library"] = value_of(unjudged->values, "library");
}

}  // namespace triage
