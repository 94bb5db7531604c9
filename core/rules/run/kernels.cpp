#include "core/base/containers.h"
#include "core/rules/run/seen_faults.h"

namespace triage {

void judge_kernels(const Case& c, std::vector<Claim>& claims) {
    const Run& run = c.facts.run;
    if (!run.failed_kernel.empty())
        lead_with(
            make_finding("cuda.program-error/kernel", Severity::error, Confidence::measured,
                         {{"kernel", run.failed_kernel}, {"fault", replace_all(lower(run.kernel_fault), "_", " ")}}),
            {"cuda.program-error*"}, claims);
    if (run.refused_launches.empty())
        return;
    const RefusedLaunch& first = run.refused_launches.front();
    Finding finding = make_finding(
        "cuda.launch-refused", Severity::error, Confidence::measured,
        {{"asked", first.asked}, {"limit", first.limit}, {"words", first.words}, {"ended", run.failed() ? "yes" : ""}});
    finding.count = first.count;
    for (const RefusedLaunch& launch : run.refused_launches)
        finding.evidence.push_back({{"evidence.driver-words", {{"words", launch.words}}}});
    // The rule for a block's memory knows which GPUs have enough.
    if (const Claim* known =
            find_first(claims, [](const Claim& claim) { return has_id(claim.finding, "cuda.shared-memory-exceeded"); });
        known != nullptr)
        claims.push_back({std::move(finding)});
    else
        lead_with(std::move(finding), {"cuda.program-error/launch", "cuda.program-error"}, claims);
}

}  // namespace triage
