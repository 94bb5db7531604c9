#include "core/base/containers.h"
#include "core/knowledge/knowledge.h"
#include "core/rules/evidence/grounds.h"
#include "core/rules/run/seen_faults.h"

namespace triage {
namespace {

/// Advice on a variable reads differently to someone who has set it already.
void mention_settings(const Case& c, Finding& finding) {
    const auto advice = records().sentences.find(kind_of(finding) + ".fix");
    if (advice == records().sentences.end())
        return;
    for (const auto& [name, value] : c.facts.machine.environment) {
        if (contains(name, "_") && !contains(name, "PATH") && has(words(advice->second.back().english, " ,.=;"), name))
            finding.remarks.push_back({"remark.had-setting", {{"setting", name + "=" + value}}});
    }
}

/// The error quotes its value, which says more than a wording that happens to fit.
bool outranks_causes(const Case& c, const RunVariable& variable, const std::vector<Claim>& claims) {
    return !any_of(c.facts.log.excerpt, [&](const LogLine& line) {
        return line.number == variable.error_line && contains(line.text, variable.name);
    }) && all_of(claims, [&c](const Claim& claim) {
        return claim.finding.severity != Severity::error ||
               (ground_of(c, claim) == Ground::words && !claim.finding.id.starts_with("loader."));
    });
}

}  // namespace

void judge_variables(const Case& c, std::vector<Claim>& claims) {
    const std::vector<RunVariable>& variables = c.facts.run.variables;
    const RunVariable* late = find_first(
        variables, [](const RunVariable& each) { return each.too_late && each.name == "CUDA_VISIBLE_DEVICES"; });
    for (Claim& claim : claims) {
        if (late != nullptr && (has_id(claim.finding, "cuda.out-of-memory") || has_id(claim.finding, "cuda.no-device")))
            claim.finding.remarks.push_back(
                {"remark.set-too-late", {{"variable", late->name}, {"set_at", late->set_at}}});
        if (claim.is_from_log() && claim.finding.severity == Severity::error)
            mention_settings(c, claim.finding);
    }
    if (variables.empty() || variables.front().error_line == 0 ||
        (has_known_cause(c, claims) && !outranks_causes(c, variables.front(), claims)))
        return;
    const RunVariable& first = variables.front();
    Finding finding = make_finding("run.variable", Severity::error, Confidence::suspected,
                                   {{"variable", first.name},
                                    {"setting", first.value.empty() ? "" : first.name + "=" + first.value},
                                    {"set_at", first.set_at}});
    quote(finding, c.facts.log, first.error_line);
    Strings effects{"log.no-gpu-fault*"};
    for (const Claim& claim : claims) {
        if (claim.finding.severity == Severity::error && claim.is_from_log())
            effects.push_back(kind_of(claim.finding));
    }
    lead_with(std::move(finding), effects, claims);
}

}  // namespace triage
