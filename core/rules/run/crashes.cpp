#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/run/seen_faults.h"

namespace triage {
namespace {

Finding crash_finding(const Run& run, const Crash& crash) {
    // A launcher may hide the exit status. But a job that went on for long has got over the loss of a worker.
    constexpr double time_to_end_of_it = 5;
    const bool ended_run = run.exit_code != 0 || run.seconds - crash.seconds < time_to_end_of_it;
    Finding finding = make_finding(
        "run.crashed", ended_run ? Severity::error : Severity::warning, Confidence::measured,
        {{"program", std::string(paths::name(crash.program))},
         {"library", std::string(paths::name(crash.culprit.library))},
         {"own_program", crash.culprit.library == crash.program ? std::string(paths::name(crash.program)) : ""},
         {"path", crash.culprit.library},
         {"function", crash.culprit.function},
         {"package", crash.package},
         {"package_version", crash.package_version},
         {"signal", crash.signal},
         {"how", name_of(crash.cause)}});
    if (crash.cause == CrashCause::instruction) {
        set_kind(finding, "run.crashed/instruction");
        add_values(finding, {{"extension", crash.detail}});
    } else if (crash.cause == CrashCause::stack) {
        set_kind(finding, "run.crashed/stack");
    } else if (crash.cause == CrashCause::mapped_file) {
        set_kind(finding, "run.crashed/mapped-file");
        add_values(finding, {{"file", crash.detail}});
    }
    add_stack(finding, crash.stack);
    return finding;
}

}  // namespace

void judge_crashes(const Case& c, std::vector<Claim>& claims) {
    const Run& run = c.facts.run;
    // Programs that are told to stop often trip over their own feet.
    if (run.crashes.empty() || (run.interrupted && run.seconds - run.crashes.front().seconds < 2))
        return;
    const Crash& first = run.crashes.front();
    Finding finding = crash_finding(run, first);
    finding.count = static_cast<int>(std::ranges::count_if(
        run.crashes, [&first](const Crash& each) { return each.culprit.library == first.culprit.library; }));
    // An error that is known comes first, and an abort is merely how a program ends after one.
    if (has_known_cause(c, claims) && first.cause != CrashCause::instruction) {
        Claim* cause = find_first(
            claims, [](const Claim& claim) { return claim.finding.severity == Severity::error && !claim.survived; });
        if (first.cause == CrashCause::abort || cause->finding.id.starts_with("run."))
            cause->finding.consequences.push_back(std::move(finding));
        else
            claims.push_back({std::move(finding)});
        return;
    }
    if (const Claim* known = find_first(claims,
                                        [&first](const Claim& claim) {
                                            return !first.package.empty() && claim.symptom == nullptr &&
                                                   !claim.finding.fixes.empty() &&
                                                   claim.finding.id.starts_with("python.") &&
                                                   value_of(claim.finding.values, "package") == first.package;
                                        });
        known != nullptr && first.cause != CrashCause::instruction) {
        Values values = known->finding.values;
        values.erase("reason");
        finding.remarks.push_back({kind_of(known->finding) + ".title", known->finding.values});
        finding.fixes = known->finding.fixes;
        for (Fix& fix : finding.fixes)
            fix.action.values.insert(values.begin(), values.end());
    }
    // The program's last words before an abort may say more than the place does.
    if (const Claim* own = find_first(
            claims,
            [](const Claim& claim) { return has_id(claim.finding, "log.no-gpu-fault") && claim.symptom != nullptr; });
        own != nullptr && first.cause == CrashCause::abort && finding.fixes.empty() &&
        !is_kind(own->finding, "log.no-gpu-fault/own-bug")) {
        finding.remarks.push_back({kind_of(own->finding) + ".title", own->finding.values});
        finding.fixes = {{{kind_of(own->finding) + ".fix", own->finding.values}}};
    }
    if (finding.severity == Severity::error)
        lead_with(std::move(finding), {"log.no-gpu-fault*"}, claims);
    else
        claims.push_back({std::move(finding)});
}

}  // namespace triage
