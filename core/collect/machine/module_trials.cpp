#include "core/collect/machine/module_trials.h"

#include "core/base/containers.h"

namespace triage {

void try_modules(Facts& facts, int sm, const Values& host_paths,
                 const std::function<bool(const ModuleGroup&)>& needs_jit, const ProbeOptions& options,
                 const Progress& progress) {
    ProbeRequest request{.task = ProbeTask::modules, .sm = sm};
    std::vector<std::pair<GpuLibrary*, std::size_t>> origins;
    for (const bool jit : {false, true}) {
        for (GpuLibrary& library : facts.gpu_libraries) {
            for (std::size_t index = 0; index < library.code.groups.size(); ++index) {
                // A relocatable module cannot be loaded by itself.
                const ModuleGroup& group = library.code.groups[index];
                if (group.role == ModuleRole::relocatable || needs_jit(group) != jit)
                    continue;
                request.batches.push_back({value_of(host_paths, library.path), group.extents, jit});
                origins.emplace_back(&library, index);
            }
        }
    }
    if (request.batches.empty())
        return;
    ProbeResult result = run_probe("CUDA " + sm_name(sm), request, options, progress);
    std::vector<GroupTrial>& answers = result.answer.batches;
    // Silence while one large module compiles is the time bound at work, not a hung driver.
    const bool reached_jit =
        answers.size() < origins.size() ? request.batches[answers.size()].needs_jit : request.batches.back().needs_jit;
    if (result.run.ending == Ending::timed_out && result.run.step == "cuModuleLoadData" && reached_jit)
        result.run.ending = Ending::finished;
    facts.machine.probes.push_back(result.run);
    for (std::size_t i = 0; i < origins.size(); ++i) {
        GroupTrial trial = i < answers.size()
                               ? answers[i]
                               : GroupTrial{.untried = static_cast<int>(request.batches[i].extents.size())};
        trial.group = static_cast<int>(origins[i].second);
        trial.sm = sm;
        origins[i].first->trials.push_back(trial);
    }
}

}  // namespace triage
