#include "core/rules/judge.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/fixes/guard.h"
#include "core/fixes/one_plan.h"
#include "core/fixes/spell.h"
#include "core/rules/advice/standard_advice.h"
#include "core/rules/evidence/grounds.h"
#include "core/rules/evidence/leads.h"
#include "core/rules/history/going_back.h"
#include "core/rules/image/dockerfile.h"
#include "core/rules/log/log_outcome.h"
#include "core/rules/log/log_remarks.h"
#include "core/rules/python/imports.h"
#include "core/rules/ranking.h"
#include "core/rules/rules.h"
#include "core/rules/run/mere_words.h"
#include "core/rules/run/run_outcome.h"
#include "core/rules/run/seen_faults.h"

namespace triage {
namespace {

std::vector<Check> in_order(std::vector<KeyedCheck> keyed, bool cancelled) {
    std::stable_sort(keyed.begin(), keyed.end(),
                     [](const KeyedCheck& a, const KeyedCheck& b) { return a.key < b.key; });
    std::vector<Check> checks;
    for (KeyedCheck& entry : keyed) {
        // The rule saw only a part of the facts.
        if (cancelled && entry.check.state == CheckState::passed)
            entry.check = {entry.check.subject, CheckState::skipped, {"ending.cancelled"}};
        checks.push_back(std::move(entry.check));
    }
    return checks;
}

void spell_fixes(Finding& finding, Platform platform) {
    for (Fix& fix : finding.fixes)
        spell_out(fix, platform);
    spell_out(finding.verify, platform);
    for (Finding& consequence : finding.consequences)
        spell_fixes(consequence, platform);
}

}  // namespace

Diagnosis judge(const Case& c) {
    Ruling all;
    const auto take = [&all](Ruling ruling) {
        append(all.claims, std::move(ruling.claims));
        append(all.checks, std::move(ruling.checks));
    };
    for (const auto rule : rules)
        take(rule(c));
    take(imports(c, all.claims));
    discount_mere_words(c, all.claims);
    take(log_outcome(c, all.claims));
    std::vector<Message> ruled_out;
    take(weigh_leads(c, all.claims, ruled_out));
    judge_seen_faults(c, all.claims);
    judge_changes(c, all.claims);
    take(run_outcome(c, all.claims));

    std::vector<Claim> causes = rank(std::move(all.claims));
    order_by_evidence(c, causes);
    if (!causes.empty())
        causes.front().finding.ruled_out = std::move(ruled_out);
    add_log_remarks(c, causes);
    Diagnosis diagnosis{.checks = in_order(std::move(all.checks), c.facts.cancelled)};
    for (Claim& cause : causes) {
        pass_guard(c, cause.finding);
        add_standard_advice(c, cause);
        diagnosis.findings.push_back(std::move(cause.finding));
    }
    make_one_plan(c, diagnosis.findings);
    advise_going_back(c, diagnosis.findings);
    for (std::size_t i = 0; i < causes.size(); ++i) {
        // What a probe found is a fault of the host.
        if (c.facts.image && (causes[i].symptom == nullptr || causes[i].symptom->seen.source != Source::probe))
            adapt_to_image(c, diagnosis.findings[i]);
        spell_fixes(diagnosis.findings[i], c.system.platform);
    }
    return diagnosis;
}

}  // namespace triage
