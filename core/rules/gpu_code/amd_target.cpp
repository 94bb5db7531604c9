#include "core/rules/gpu_code/amd_target.h"

#include "core/base/containers.h"
#include "core/knowledge/libraries.h"
#include "core/model/findings.h"

namespace triage {

Finding judge_for_amd(const Facts& facts, std::size_t target) {
    const GpuLibrary* needed = nullptr;
    for (const GpuLibrary& library : facts.gpu_libraries) {
        // A program's own code is the one to name; NVIDIA's libraries come with it.
        if (!library.optional && library.verdicts.at(target).result == Result::none &&
            (needed == nullptr || is_cuda_library(needed->name)))
            needed = &library;
    }
    const Values values = target_values(facts.targets[target]);
    if (needed == nullptr) {
        Finding finding = make_finding("cuda.code-not-judged/amd-gpu", Severity::info, Confidence::derived, values);
        finding.undecided = true;
        return finding;
    }
    Finding finding = make_finding("cuda.no-kernel-image/amd-gpu", Severity::error, Confidence::derived, values);
    add_values(finding, {{"library", needed->name}, {"path", needed->path}});
    return finding;
}

}  // namespace triage
