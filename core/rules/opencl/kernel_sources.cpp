#include "core/rules/opencl/kernel_sources.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/memory/block_memory.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Finding excess(const KernelUse& kernel, std::int64_t limit, Confidence confidence, const Values& device) {
    Finding finding = make_finding("opencl.local-memory-exceeded", Severity::error, confidence, device);
    add_values(finding, {{"kernel", kernel.name},
                         {"needed_bytes", std::to_string(kernel.local_bytes)},
                         {"limit_bytes", std::to_string(limit)}});
    remark_on_excess(finding);
    return finding;
}

/// For a GPU that is not here, judged by the size that another compiler measured.
void judge_for_absent(Findings& findings, const KernelBuild& build, const Target& target) {
    const Architecture* gpu = architecture(target.sm());
    for (const KernelUse& kernel : build.kernels) {
        if (kernel.local_bytes <= static_shared_limit)
            continue;
        const bool beyond_maximum = gpu != nullptr && kernel.local_bytes > gpu->shared_max_bytes && target.sm() > 75;
        Finding finding = excess(kernel, beyond_maximum ? gpu->shared_max_bytes : static_shared_limit,
                                 Confidence::derived, target_values(target));
        if (target.sm() > 75 && !beyond_maximum) {
            set_kind(finding, "opencl.local-memory-exceeded/above-reported");
            finding.severity = Severity::warning;
            finding.confidence = Confidence::suspected;
        }
        finding.evidence.push_back({{"evidence.measured-by", {{"device", build.device}}}});
        findings.push_back(std::move(finding));
    }
}

void judge_for_local(Findings& findings, const KernelBuild& build) {
    // NVIDIA's compiler refuses what its GPU cannot hold, so there a finished build is the answer.
    for (const KernelUse& kernel : build.sm != 0 && build.code == 0 ? std::vector<KernelUse>() : build.kernels) {
        if (kernel.local_bytes > build.limit_bytes)
            findings.push_back(excess(kernel, build.limit_bytes, Confidence::measured, {{"gpu", build.device}}));
    }
}

Findings excesses(const std::vector<KernelBuild>& builds, const std::vector<Target>& targets) {
    Findings findings;
    const bool local = all_of(targets, [](const Target& target) { return target.local; });
    for (const KernelBuild& build : local ? builds : std::vector<KernelBuild>())
        judge_for_local(findings, build);
    // NVIDIA's compiler adds a few bytes, so another one's figure is the declared size.
    const KernelBuild* measure =
        find_first(builds, [](const KernelBuild& build) { return build.sm == 0 && !build.kernels.empty(); });
    measure = measure != nullptr ? measure
                                 : find_first(builds, [](const KernelBuild& build) { return !build.kernels.empty(); });
    for (const Target& target : targets) {
        if (measure != nullptr &&
            !(local && any_of(builds, [&target](const KernelBuild& build) { return build.sm == target.sm(); })))
            judge_for_absent(findings, *measure, target);
    }
    return findings;
}

Finding build_failure(const KernelBuild& build, bool builds_elsewhere) {
    const Strings lines = words(build.log, "\r\n");
    const std::string* error =
        find_first(lines, [](const std::string& line) { return contains(lower(line), "error"); });
    return make_finding("opencl.build-failed", builds_elsewhere ? Severity::warning : Severity::error,
                        Confidence::measured,
                        {{"gpu", build.device},
                         {"code", error_text("opencl", build.code)},
                         {"compiler_line", error != nullptr ? *error : shortlist(lines, 1)}});
}

Findings judge_source(const KernelSource& source, const std::vector<Target>& targets) {
    std::vector<KernelBuild> builds = source.builds;
    std::erase_if(builds, [](const KernelBuild& build) { return !build.defines.empty(); });
    if (builds.empty())
        return {make_finding("opencl.no-platform/no-compiler", Severity::warning, Confidence::measured)};
    Findings findings = excesses(builds, targets);
    if (const KernelBuild& last = source.builds.back(); !last.defines.empty()) {
        const auto& [name, value] = *last.defines.begin();
        for (Finding& finding : findings) {
            add_values(finding, {{"define", name}, {"fitting_value", value}});
            finding.fixes.push_back({{"fix.lower-define"},
                                     {EditProject{.snippet = Snippet::source, .text = "#define " + name + " " + value}},
                                     {"side-effect.work-size"}});
        }
    }
    const bool some_built = any_of(builds, [](const KernelBuild& build) { return build.code == 0; });
    for (const KernelBuild& build : builds) {
        if (build.code != 0 && build.kernels.empty())
            findings.push_back(build_failure(build, some_built));
    }
    return findings;
}

}  // namespace

bool kernels_fit(const std::vector<KernelBuild>& builds, const std::vector<Target>& targets) {
    return excesses(builds, targets).empty();
}

Ruling kernel_sources(const Case& c) {
    Ruling ruling;
    for (const KernelSource& source : c.facts.kernels) {
        for (Finding& finding : judge_source(source, c.facts.targets)) {
            add_values(finding, {{"path", source.path}, {"source", std::string(paths::name(source.path))}});
            ruling.add(std::move(finding));
        }
    }
    const bool unbuilt = any_of(c.facts.kernels, [](const KernelSource& source) { return source.builds.empty(); });
    if (!c.facts.kernels.empty())
        ruling.report(CheckKey::kernel_source, !unbuilt && ruling.found_fault(), unbuilt ? "skipped.no-compiler" : "");
    return ruling;
}

}  // namespace triage
