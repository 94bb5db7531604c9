#include "core/engine/workspace.h"

#include "core/base/paths.h"
#include "core/engine/targets.h"
#include "core/os/system.h"

namespace triage {

void Workspace::add_local_gpus(const Request& request, Facts& facts, const Progress& progress) {
    const MachineFacts found =
        local ? *local : survey_machine({.depth = Survey::gpus_only, .probe = probe_options(request)}, progress);
    if (!progress.cancelled())
        local = found;
    take_survey(facts, found);
    for (Target& target : facts.targets)
        target.local = true;
    apply_cpu_and_glibc(request, facts.targets);
}

void take_survey(Facts& facts, MachineFacts survey) {
    facts.targets = targets_of(survey.machine, survey.devices);
    facts.machine = std::move(survey.machine);
    facts.devices = std::move(survey.devices);
}

ProbeOptions probe_options(const Request& request) {
    const std::string beside =
        paths::join(paths::parent(os::executable_path()), os::is_windows ? "gputriage.exe" : "gputriage");
    return {request.probe_program.empty() ? beside : request.probe_program, request.timeout};
}

}  // namespace triage
