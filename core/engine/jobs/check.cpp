#include <set>

#include "core/base/containers.h"
#include "core/collect/files/file_facts.h"
#include "core/collect/files/glibc_needs.h"
#include "core/collect/image/image_facts.h"
#include "core/collect/inputs/launchers.h"
#include "core/collect/machine/module_trials.h"
#include "core/collect/machine/opencl_facts.h"
#include "core/collect/python/import_trials.h"
#include "core/collect/python/pin_lists.h"
#include "core/engine/environment_rows.h"
#include "core/engine/failing_kernels.h"
#include "core/engine/jobs.h"
#include "core/engine/question.h"
#include "core/engine/subjects.h"
#include "core/engine/targets.h"
#include "core/engine/workspace.h"
#include "core/fixes/planner/plan.h"
#include "core/knowledge/conda_packages.h"
#include "core/knowledge/libraries.h"
#include "core/os/system.h"
#include "core/rules/gpu_code/verdicts.h"
#include "core/rules/image/forward_compatibility.h"
#include "core/rules/opencl/kernel_sources.h"

namespace triage {
namespace {

/// Starting the driver takes time and can fail, so it is done only for files that will use it.
bool needs_gpu(const Facts& facts) {
    return facts.requested || !facts.gpu_libraries.empty() || !facts.packages.empty() ||
           any_of(facts.files, [](const FileReport& file) {
               return is_cuda_library(file.name) ||
                      any_of(file.libraries, [](const Library& library) { return is_cuda_library(library.name); });
           });
}

void run_module_trials(const Request& request, Facts& facts, const Values& host_paths, const Progress& progress) {
    const JitSetting jit = JitSetting::from(os::environment());
    const JitSetting simulated = JitSetting::from(facts.machine.environment);
    const bool same_variables = jit.forced == simulated.forced && jit.disabled == simulated.disabled;
    facts.question.trial = same_variables ? ModuleTrial::asked : ModuleTrial::other_variables;
    if (!same_variables || !any_of(facts.devices, [](const Device& device) { return device.usable; }))
        return;
    for (const Target& target : std::vector(facts.targets)) {
        const auto needs_jit = [&](const ModuleGroup& group) {
            return choose_image(group.images, target, jit).compiles();
        };
        try_modules(facts, target.sm(), host_paths, needs_jit, probe_options(request), progress);
    }
}

/// As it was typed, or of the first target, or else of this machine.
Cpu cpu_of(const Request& request, const std::vector<Target>& targets) {
    if (targets.empty())
        return request.cpu != Cpu::unknown ? request.cpu : host_cpu();
    return targets.front().cpu != Cpu::unknown ? targets.front().cpu : Cpu::x86_64;
}

void add_pin_list(const Request& request, const std::string& path, Facts& facts) {
    if (!facts.requested) {
        facts.requested = package_request_of(request, facts.targets);
        facts.requested.cpu = cpu_of(request, facts.targets);
    }
    Values variables = request.environment;
    variables.merge(os::environment());
    read_pin_list(path, variables, facts.requested);
}

Platform platform_of(const Request& request, const Facts& facts) {
    return facts.files.empty() || facts.files.front().machine.empty() ? request.platform.value_or(host_platform())
                                                                      : facts.files.front().platform();
}

Strings own_options(const Request& request) {
    Strings options = request.trial ? Strings{"--trial"} : Strings();
    if (request.try_imports)
        options.emplace_back("--import");
    for (const std::string& define : request.defines)
        append(options, {"-D", define});
    return options;
}

/// A large package takes longer to import than a driver to answer, above all the first time.
void run_import_trials(const Request& request, Facts& facts, const Progress& progress) {
    const auto deadline = request.timeout == Request().timeout ? std::chrono::seconds(120) : request.timeout;
    if (facts.environments.empty() || facts.environments.front().program.empty())
        throw Failure("error.import-needs-python");
    if (facts.environments.front().platform != host_platform())
        throw Failure("error.import-other-system", {{"path", facts.environments.front().prefix}});
    const bool has_gpu = any_of(facts.targets, [](const Target& target) { return target.local; });
    try_imports(facts.environments.front(), {probe_options(request).program, deadline, has_gpu, request.environment},
                progress);
}

void gather_subjects(const Request& request, const OpenedSubjects& opened, Workspace& workspace, Facts& facts,
                     const Progress& progress) {
    const auto& [subjects, overrides, image] = opened;
    const bool local = facts.targets.empty();
    HostFiles& files = *workspace.files;
    // A container gets its driver from the host.
    const TargetSystem system{overrides, !local || image != nullptr};
    FileCollector collector(files, system, facts, progress);
    for (const Subject* subject : subjects) {
        if (subject->has_binaries())
            collector.add(*subject);
        if (subject->kind == Subject::Kind::pin_list)
            add_pin_list(request, subject->path, facts);
    }
    for (const auto& [shown, path] : collector.host_paths())
        workspace.host_paths[shown] = path;
    if (local && (needs_gpu(facts) || image != nullptr) && !progress.cancelled())
        workspace.add_local_gpus(request, facts, progress);
    if (image != nullptr) {
        add_image_facts(files, *image, overrides, facts);
        apply_forward_compatibility(facts);
    } else {
        add_glibc_faults(files, workspace.host_paths, typed_glibc(request), facts.files);
    }
    const Platform platform = image != nullptr ? Platform::gnu_linux : platform_of(request, facts);
    facts.machine.platform = host_platform();
    for (const auto& [name, value] : gpu_variables(target_environment(files.root(), system, platform))) {
        // The driver's own state was seen in the real environment, not the simulated one.
        if (contains(name, "JIT") || name.starts_with("HSA_") || facts.machine.probes.empty())
            facts.machine.environment[name] = value;
    }
    for (Target& target : facts.targets) {
        target.platform = platform;
        // Another root has a glibc of its own.
        target.glibc = image != nullptr || !request.root.empty() ? typed_glibc(request) : target.glibc;
    }

    for (const Subject* subject : subjects) {
        const auto fits = [&facts](const std::vector<KernelBuild>& builds) {
            return kernels_fit(builds, facts.targets);
        };
        if (subject->kind == Subject::Kind::kernel_source)
            facts.kernels.push_back(measure_kernels(subject->path,
                                                    {request.defines, request.include_folders, probe_options(request)},
                                                    fits, facts.machine.probes, progress));
    }
    if (request.trial)
        run_module_trials(request, facts, workspace.host_paths, progress);
    name_failing_kernels(facts, workspace.host_paths, files.disk());
}

/// A launcher stands for what it starts, with the variables that it sets. Those that the user typed come first.
Request behind_launchers(Request request) {
    for (std::string& path : request.paths) {
        if (!request.root.empty() || !is_launcher(path))
            continue;
        Launch launch = follow_launcher(path);
        path = std::move(launch.target);
        request.environment.merge(launch.variables);
    }
    return request;
}

void gather_for_check(const Request& typed, Workspace& workspace, Facts& facts, const Progress& progress) {
    const Request request = behind_launchers(typed);
    facts.targets = named_targets(request);
    if (request.trial && !facts.targets.empty())
        throw Failure("error.trial-needs-local-gpu");
    if (request.try_imports && (!request.root.empty() || !typed.environment.empty()))
        throw Failure("error.import-is-real");
    facts.question = question_of(typed, own_options(request));
    const OpenedSubjects opened = open_subjects(request, oci_name(cpu_of(request, facts.targets)), workspace, progress);
    if (request.try_imports && opened.image != nullptr)
        throw Failure("error.import-needs-python");
    workspace.host_paths.clear();
    const auto groups = opened.image == nullptr && request.root.empty() ? by_environment(opened.subjects)
                                                                        : std::vector(1, opened.subjects);
    const Facts start = facts;
    for (const std::vector<const Subject*>& group : groups) {
        Facts& part = groups.size() > 1 ? facts.parts.emplace_back(start) : facts;
        if (groups.size() > 1) {
            Request own = request;
            own.paths.clear();
            for (const Subject* subject : group)
                own.paths.push_back(subject->whole_environment ? subject->python->prefix : subject->path);
            part.question = question_of(own, own_options(request));
        }
        gather_subjects(request, {group, opened.overrides, opened.image}, workspace, part, progress);
        if (request.try_imports && !progress.cancelled() && (groups.size() == 1 || !part.environments.empty()))
            run_import_trials(request, part, progress);
    }
}

/// The verdicts that speak for the subject. Code that is loaded by name does so only where there is no other.
std::set<Result> deciding_results(const Facts& facts) {
    const bool all_optional = all_of(
        facts.gpu_libraries, [](const GpuLibrary& library) { return library.optional || !library.code.holds_code(); });
    std::set<Result> results{Result::no_gpu_code};
    for (const GpuLibrary& library : facts.gpu_libraries) {
        for (const Verdict& verdict : library.verdicts) {
            if (!library.optional || (all_optional && verdict.result <= Result::unknown))
                results.insert(verdict.result);
        }
    }
    return results;
}

/// Every framework links cuFFT, whose doubt should not make a healthy one look doubtful as a whole.
bool doubts_only_hidden_kernels(const Facts& facts) {
    const JitSetting jit = JitSetting::from(facts.machine.environment);
    return all_of(facts.gpu_libraries, [&](const GpuLibrary& library) {
        return !library.unreadable && all_of(facts.targets, [&](const Target& target) {
            return judge_library(library, target, jit).doubt != Doubt::new_gpu;
        });
    });
}

Summary sum_up_check(const Facts& facts) {
    if (facts.requested && facts.files.empty()) {
        const auto is_known = [](const CondaSpec& spec) {
            return conda_family_of(before(before(spec.name, "-cpu"), "-gpu")) != nullptr;
        };
        if (constraints_of(facts.requested).empty() && !any_of(facts.requested.conda, is_known))
            return {Status::unknown, "no-known-pins"};
        return facts.targets.empty() ? Summary{Status::info, "pins-without-gpu"} : Summary{Status::ok, "pins-fit"};
    }
    const std::set<Result> results = deciding_results(facts);
    const Result worst = *results.rbegin();
    if (facts.files.size() == 1 && !facts.files.front().packer.empty())
        return {Status::unknown, "packed"};
    if (worst == Result::unknown && results.contains(Result::native) && doubts_only_hidden_kernels(facts))
        return {Status::info, "runs-but-hidden"};
    if (worst == Result::unknown ||
        (facts.targets.empty() && any_of(facts.gpu_libraries, [](const GpuLibrary& library) {
             return library.unreadable && !library.optional;
         })))
        return {Status::unknown, "partly-unknown"};
    if (facts.targets.empty() &&
        any_of(facts.gpu_libraries, [](const GpuLibrary& library) { return library.code.holds_code(); }))
        return {Status::info, "no-target"};
    if (facts.files.empty())
        return facts.kernels.empty() ? Summary{Status::info, "no-binaries"} : Summary{Status::ok, "kernels-fit"};
    if (any_of(facts.files, [](const FileReport& file) { return !file.system_seen && file.role != FileRole::plug_in; }))
        return {Status::info, "system-not-seen"};
    if (worst == Result::no_gpu_code)
        return {Status::ok, "loads"};
    if (any_of(facts.targets, std::mem_fn(&Target::is_amd)))
        return {Status::ok, "runs-on-amd"};
    return {Status::ok, worst == Result::jit ? "runs-after-jit" : "runs"};
}

}  // namespace

JobSpec check_job() {
    return {.kind = ReportKind::check,
            .takes_target = true,
            .reads_files = true,
            .gather = gather_for_check,
            .sum_up = sum_up_check};
}

}  // namespace triage
