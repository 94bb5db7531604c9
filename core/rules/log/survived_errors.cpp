#include "core/rules/log/survived_errors.h"

#include "core/base/containers.h"
#include "core/knowledge/knowledge.h"
#include "core/knowledge/libraries.h"

namespace triage {
namespace {

/// The sign of success that follows a symptom. Of a watched run the exit status is known, and words are not needed.
Success success_after(const Case& c, const Symptom& symptom) {
    const Log& log = c.facts.log;
    return !c.facts.run && symptom.seen.line <= log.success_line ? log.success : Success::none;
}

bool costs_the_gpu(const Case& c, const Finding& finding) {
    const std::string library = value_of(finding.values, "library");
    if (any_of(c.facts.log.facts, [](const LogFact& fact) { return fact.name == "cpu-fallback"; }))
        return true;
    if (finding.id.starts_with("loader."))
        return library.empty() || is_cuda_library(library) || is_driver_library(library);
    const FaultRecord* fault = fault_record(kind_of(finding));
    return fault != nullptr && fault->loses_gpu;
}

std::optional<Severity> severity_once_survived(const Case& c, const Claim& claim) {
    const Tone tone = claim.symptom->seen.tone;
    const Success success = success_after(c, *claim.symptom);
    if (success == Success::passed)
        return Severity::info;
    // ComfyUI says "Prompt executed" after a traceback too, and a script "done" whatever its steps did.
    if (tone == Tone::plain)
        return success == Success::succeeded ? std::optional(Severity::warning) : std::nullopt;
    if (costs_the_gpu(c, claim.finding))
        return success >= Success::progress ? std::optional(Severity::warning) : std::nullopt;
    return tone == Tone::hint || success >= Success::progress ? std::optional(Severity::info) : std::nullopt;
}

}  // namespace

void mark_survived_errors(const Case& c, std::vector<Claim>& claims) {
    for (Claim& claim : claims) {
        if (claim.is_from_log() && claim.finding.severity == Severity::error)
            claim.survived = severity_once_survived(c, claim);
    }
}

bool is_survived(const Case& c, const Symptom& failure) {
    const Success success = success_after(c, failure);
    if (success == Success::passed)
        return true;
    const auto* unknown = std::get_if<UnknownFailure>(&failure.what);
    if (unknown != nullptr && unknown->form == FailureForm::gpu)
        return failure.seen.is_warning() && success == Success::succeeded &&
               unknown->suspects != FindingKind("log.unrecognised/on-cpu");
    if (failure.seen.is_warning())
        return failure.seen.tone == Tone::hint || success >= Success::progress;
    // A caught exception or a crashed child may be what the person is asking about.
    return unknown != nullptr && unknown->form == FailureForm::general && !unknown->suspects &&
           success == Success::succeeded;
}

}  // namespace triage
