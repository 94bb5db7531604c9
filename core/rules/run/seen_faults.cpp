#include "core/rules/run/seen_faults.h"

#include "core/base/containers.h"
#include "core/model/call_places.h"
#include "core/rules/evidence/grounds.h"
#include "core/rules/run/gpu_use.h"

namespace triage {

bool has_known_cause(const Case& c, const std::vector<Claim>& claims) {
    return any_of(claims, [&c](const Claim& claim) {
        return claim.finding.severity == Severity::error && claim.finding.confidence != Confidence::suspected &&
               !claim.survived &&
               (claim.symptom != nullptr || claim.tie != Tie::none || ground_of(c, claim) != Ground::files ||
                claim.finding.id.starts_with("cuda."));
    });
}

void lead_with(Finding finding, const Strings& effects, std::vector<Claim>& claims) {
    constexpr std::size_t most_evidence = 8;
    for (Claim& claim : std::exchange(claims, {})) {
        const bool is_effect = glob_match_any(effects, kind_of(claim.finding));
        if (!is_effect && !has_id(claim.finding, "log.unrecognised")) {
            claims.push_back(std::move(claim));
            continue;
        }
        for (const Evidence& quoted : claim.finding.evidence) {
            if (quoted.line > 0 && finding.evidence.size() < most_evidence &&
                !any_of(finding.evidence, [&quoted](const Evidence& each) { return each.line == quoted.line; }))
                finding.evidence.push_back(quoted);
        }
        if (!claim.finding.id.starts_with("log."))
            finding.consequences.push_back(std::move(claim.finding));
    }
    claims.insert(claims.begin(), {.finding = std::move(finding), .tie = Tie::named});
}

void add_stack(Finding& finding, const CallStack& stack) {
    constexpr std::size_t most_shown = 5;
    Strings native;
    for (const NativeFrame& frame : stack.frames) {
        if (native.size() < most_shown && (native.empty() || native.back() != place_of(frame)))
            native.push_back(place_of(frame));
    }
    Strings python;
    for (std::size_t i = 0; i < std::min(stack.python.size(), most_shown); ++i)
        python.push_back(place_of(stack.python[i]) + " " + stack.python[i].function);
    if (const PythonFrame* own = users_frame(stack.python)) {
        add_values(finding, {{"python_line", place_of(*own)}});
        finding.evidence.push_back({{"evidence.python-calls", {{"calls", join(python, " ← ")}}}});
    }
    if (!native.empty())
        finding.evidence.push_back({{"evidence.calls", {{"calls", join(native, " ← ")}}}});
}

void judge_seen_faults(const Case& c, std::vector<Claim>& claims) {
    if (!c.facts.run)
        return;
    for (const auto rule :
         {judge_memory_holder, judge_kernels, judge_limits, judge_crashes, judge_variables, judge_stall, judge_gpu_use})
        rule(c, claims);
}

}  // namespace triage
