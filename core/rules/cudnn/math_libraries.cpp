#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/release_fixes.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/gpu_code/refusals.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

/// Someone else's job has filled the GPU, which says nothing of the library.
bool lacked_memory(const Trial& trial) {
    constexpr int cublas_alloc_failed = 3;
    return trial.step == "cuMemAlloc_v2" || (trial.step.starts_with("cublas") && trial.code == cublas_alloc_failed);
}

void explain_library_failure(const Case& c, Finding& finding, const MathLibrary& tried) {
    const Version release(tried.library.version);
    const Target& target = c.target();
    const Architecture* gpu = architecture(target.sm());
    const std::string file(paths::name(value_of(finding.values, "path")));
    if (release && !target.cuda.empty() && release.first() > Version(target.cuda).first()) {
        set_kind(finding, "cuda.driver-too-old");
        add_values(finding, {{"cuda", std::to_string(release.first())}});
        advise_on_old_driver(finding, target, oldest_driver_for_runtime({release.first(), 0}, target.platform));
        finding.fixes.push_back(other_release_fix(target, file));
    } else if (release && gpu != nullptr && !gpu->built_by(std::min(release, Version(release.first(), 9)))) {
        explain_refusal(c, finding, {.library = file}, target);
    }
}

std::optional<Finding> fault_of(const Case& c, const MathLibrary& tried) {
    const bool named = !c.facts.machine.libraries_from.empty();
    const Trial* failed = find_first(tried.trials, [](const Trial& trial) {
        return trial.outcome == Outcome::wrong || (trial.outcome == Outcome::refused && !lacked_memory(trial));
    });
    const bool unloadable = named && tried.library.tried && !tried.library.loaded;
    if (failed == nullptr && !unloadable)
        return std::nullopt;
    // A copy that an inspection merely finds is not known to be in use.
    Finding finding =
        make_finding("probe.trial-failed/library", named ? Severity::error : Severity::warning, Confidence::measured,
                     {{"library", tried.name},
                      {"library_version", tried.library.version},
                      {"path", unloadable ? tried.candidates.front() : tried.library.path},
                      {"environment", c.facts.machine.libraries_from}});
    add_values(finding, target_values(c.target()));
    if (const std::string& said = unloadable ? tried.library.load_error : failed->log; !said.empty())
        finding.evidence.push_back({{"evidence.printed", {{"output", shortlist(words(said, "\r\n"), 2)}}}});
    if (unloadable)
        return finding;
    add_values(finding, {{"type", failed->name}});
    if (failed->outcome == Outcome::wrong) {
        set_kind(finding, "probe.wrong-result/library");
        finding.severity = Severity::error;
    } else {
        add_values(finding, {{"step", failed->step}, {"code", std::to_string(failed->code)}});
        explain_library_failure(c, finding, tried);
    }
    return finding;
}

std::string_view why_untried(const Facts& facts, const MathLibrary& tried) {
    if (!tried.library.tried || (tried.library.loaded && any_of(facts.machine.probes, [](const ProbeRun& run) {
                                     return run.ending != Ending::finished && contains(run.name, "cuBLAS");
                                 })))
        return "skipped.not-reached";
    if (!tried.library.loaded)
        return "skipped.library-off-path";
    if (tried.trials.empty())
        return "skipped.not-for-gpu";
    return all_of(tried.trials, [](const Trial& trial) { return trial.outcome == Outcome::passed; })
               ? ""
               : "skipped.not-reached";
}

}  // namespace

Ruling math_libraries(const Case& c) {
    Ruling ruling;
    for (const MathLibrary& tried : c.facts.machine.math_libraries) {
        std::optional<Finding> fault = fault_of(c, tried);
        ruling.report(CheckKey::math_library, fault.has_value(), why_untried(c.facts, tried),
                      {{"library", tried.name}});
        // cuBLAS works through cuBLASLt, and so fails with it.
        if (fault && tried.name == "cuBLAS" && !ruling.claims.empty())
            ruling.claims.back().finding.consequences.push_back(std::move(*fault));
        else if (fault)
            ruling.add(std::move(*fault));
    }
    return ruling;
}

}  // namespace triage
