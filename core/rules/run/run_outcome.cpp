#include "core/rules/run/run_outcome.h"

#include "core/base/containers.h"

namespace triage {
namespace {

void add_ending(Finding& finding, const Run& run) {
    if (!is_kind(finding, "log.unrecognised/refuted"))
        set_kind(finding, "log.unrecognised/run");
    add_values(finding, {{"exit_code", std::to_string(run.exit_code)}, {"signal", run.signal}});
    Strings missed;
    for (const FailedSearch& search : run.not_found)
        add_unique(missed, search.library);
    if (!missed.empty())
        finding.evidence.push_back({{"evidence.went-on-without", {{"libraries", shortlist(missed, 6)}}}});
}

Finding unexplained_fallback(const Case& c) {
    Finding finding = make_finding("run.cpu-fallback", Severity::warning, Confidence::derived);
    if (const LogFact* said =
            find_first(c.facts.log.facts, [](const LogFact& fact) { return fact.name == "cpu-fallback"; }))
        quote(finding, c.facts.log, said->line, said->column);
    return finding;
}

/// A program that gives up right after a failed search, but speaks of other things, may have had another reason.
void doubt_unnamed_libraries(const Facts& facts, std::vector<Claim>& claims) {
    constexpr int loaders_exit = 127;
    if (!facts.run.failed() || facts.run.exit_code == loaders_exit || !facts.run.signal.empty())
        return;
    const auto says = [&facts](std::string_view words) {
        return any_of(facts.log.excerpt,
                      [words](const LogLine& line) { return contains_ignoring_case(line.text, words); });
    };
    const bool spoke = any_of(facts.log.excerpt, [](const LogLine& line) { return !trim(line.text).empty(); });
    for (Claim& claim : claims) {
        if (spoke && has_id(claim.finding, "loader.library-missing") && !claim.is_from_log() &&
            !says(value_of(claim.finding.values, "library")) && !says("load"))
            claim.finding.confidence = Confidence::suspected;
    }
}

}  // namespace

Ruling run_outcome(const Case& c, std::vector<Claim>& claims) {
    const Run& run = c.facts.run;
    Ruling ruling;
    if (!run)
        return ruling;
    doubt_unnamed_libraries(c.facts, claims);
    const auto some = [&claims](auto predicate) {
        return any_of(claims, [&predicate](const Claim& claim) { return predicate(claim.finding); });
    };
    bool has_cause = some(
        [](const Finding& finding) { return finding.severity == Severity::error || has_id(finding, "run.stalled"); });
    if (any_of(run.unseen, [](const TraceGap& unseen) { return unseen.reason == "no-room"; })) {
        const bool ended_it = run.failed() && !has_cause;
        ruling.add(
            make_finding("run.output-lost", ended_it ? Severity::error : Severity::warning, Confidence::measured));
        has_cause = has_cause || ended_it;
    }
    Claim* unknown = find_first(claims, [](const Claim& claim) { return has_id(claim.finding, "log.unrecognised"); });
    if (run.failed() && unknown != nullptr) {
        add_ending(unknown->finding, run);
    } else if (run.failed() && !has_cause &&
               !some([](const Finding& finding) { return has_id(finding, "log.no-gpu-fault"); })) {
        Finding silent{.severity = Severity::info, .confidence = Confidence::measured, .undecided = true};
        add_ending(silent, run);
        if (!c.facts.log.excerpt.empty())
            quote(silent, c.facts.log, c.facts.log.excerpt.back().number);
        ruling.add(std::move(silent));
    }
    if (run.fell_back && !has_cause && !some([](const Finding& finding) {
            return has_id(finding, "python.cpu-only-build") && finding.severity != Severity::info;
        }))
        ruling.add(unexplained_fallback(c));

    ruling.report(CheckKey::run, run.failed(), run.interrupted ? "skipped.interrupted" : "");
    for (const TraceGap& unseen : run.unseen)
        ruling.report(CheckKey::watch, false, "unseen." + unseen.reason, {{"program", unseen.program}});
    return ruling;
}

}  // namespace triage
