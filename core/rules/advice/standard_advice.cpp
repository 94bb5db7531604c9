#include "core/rules/advice/standard_advice.h"

#include "core/base/containers.h"
#include "core/fixes/commands.h"
#include "core/fixes/guard.h"
#include "core/fixes/recorded_fixes.h"

namespace triage {
namespace {

/// The user's own question, asked again so that this finding fails it. It runs where this job ran.
std::vector<Command> ask_again(const Case& c, const Finding& finding, Strings options = {}) {
    if (finding.severity != Severity::error)
        append(options, {"--fail-on", finding.severity == Severity::warning ? "warning" : "unknown"});
    Strings words{"gputriage"};
    append(words, c.facts.question.command);
    words.insert(std::find(words.begin(), words.end(), "--"), options.begin(), options.end());
    return command_line(c.facts.machine.platform, words);
}

/// A command that describes the target cannot see a change to what it describes.
Message how_to_ask_again(const Question& question, const Finding& finding) {
    const Fix none;
    const Fix& fix = finding.fixes.empty() ? none : finding.fixes.front();
    for (const auto& [name, value] : fix.environment) {
        if (question.environment.contains(name))
            return {"verify.with-new-variable", {{"assignment", name + "=" + value}}};
    }
    return {question.describes_driver && fix.action.key == "fix.update-driver" ? "verify.with-new-driver"
                                                                               : "verify.again"};
}

Fix way_to_verify(const Case& c, const Claim& claim) {
    const Finding& finding = claim.finding;
    const Message own_words{kind_of(finding) + ".verify"};
    std::vector<Command> standard = recorded_verification(c, finding);
    const Run& run = c.facts.run;
    if (run && has_id(finding, "cudnn.not-supported") && !run.traced_cudnn)
        return {{"verify.trace-cudnn"}, ask_again(c, finding, {"--trace-cudnn"})};
    // Asking a silent driver again under the same limit would prove nothing.
    if ((claim.is_from_log() && !run) || c.facts.question.command.empty() || has_id(finding, "probe.timed-out"))
        return {own_words, std::move(standard)};
    if (c.facts.image && !finding.fixes.empty() && finding.fixes.front().action.key != "fix.update-driver")
        return {{"verify.image"}, ask_again(c, finding)};
    return {
        finding.confidence == Confidence::suspected && !run ? own_words : how_to_ask_again(c.facts.question, finding),
        ask_again(c, finding)};
}

}  // namespace

void add_standard_advice(const Case& c, Claim& claim) {
    Finding& finding = claim.finding;
    if (finding.fixes.empty()) {
        finding.fixes = recorded_fixes(c, finding);
        pass_guard(c, finding);
    }
    if (finding.severity != Severity::info || finding.undecided)
        finding.verify = way_to_verify(c, claim);
}

}  // namespace triage
