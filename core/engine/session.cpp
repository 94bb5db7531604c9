#include "core/engine/session.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/files/file_facts.h"
#include "core/collect/machine/installations.h"
#include "core/collect/machine/machine_facts.h"
#include "core/collect/machine/module_trials.h"
#include "core/collect/machine/opencl_facts.h"
#include "core/engine/output.h"
#include "core/engine/targets.h"
#include "core/formats/binary/device_code.h"
#include "core/formats/log/log_reader.h"
#include "core/knowledge/gpus.h"
#include "core/knowledge/libraries.h"
#include "core/os/system.h"
#include "core/rules/gpu_code/verdicts.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

ProbeOptions probe_options(const Request& request) {
    const std::string beside =
        paths::join(paths::parent(os::executable_path()), os::is_windows ? "gputriage.exe" : "gputriage");
    return {request.probe_program.empty() ? beside : request.probe_program, request.timeout};
}

Report new_report(ReportKind kind, Strings subjects) {
    return {.version = product_version(), .kind = kind, .created = os::current_time(), .subjects = std::move(subjects)};
}

std::string checked_root(const std::string& typed) {
    if (typed.empty())
        return {};
    os::require_file_or_folder(typed);
    if (!os::is_folder(typed))
        throw Failure("error.root-not-folder", {{"path", typed}});
    const std::string root = os::real_path(os::absolute_path(typed));
    return root == "/" ? "" : root;
}

/// Starting the driver takes time and can fail, so it is done only for files that will use it.
bool needs_gpu(const Report& report) {
    return !report.gpu_libraries.empty() || !report.packages.empty() ||
           any_of(report.files, [](const FileReport& file) {
               return is_cuda_library(file.name) ||
                      any_of(file.libraries, [](const Library& library) { return is_cuda_library(library.name); });
           });
}

void name_failing_kernels(Report& report, const Values& host_paths) {
    for (GpuLibrary& library : report.gpu_libraries) {
        for (const Target& target : report.targets) {
            const Judgement judgement = judge_library(library, target, JitSetting::from(report.machine.environment));
            for (const std::size_t group :
                 judgement.result == Result::partial ? judgement.failing : std::vector<std::size_t>())
                name_kernels(value_of(host_paths, library.path), library.code.groups[group]);
        }
    }
}

void run_module_trials(const Request& request, Report& report, const Values& host_paths, const Progress& progress) {
    const JitSetting jit = JitSetting::from(os::environment());
    const JitSetting simulated = JitSetting::from(report.machine.environment);
    if (jit.forced != simulated.forced || jit.disabled != simulated.disabled) {
        report.checks.push_back({{"check.trial"}, CheckState::skipped, {"skipped.simulated-environment"}});
        return;
    }
    if (!any_of(report.devices, [](const Device& device) { return device.usable; })) {
        report.checks.push_back({{"check.trial"}, CheckState::skipped, {"skipped.no-cuda-device"}});
        return;
    }
    for (const Target& target : std::vector(report.targets)) {
        const auto needs_jit = [&](const ModuleGroup& group) {
            return choose_image(group.images, target, jit).compiles();
        };
        try_modules(report, target.sm, host_paths, needs_jit, probe_options(request), progress);
    }
}

Log read_log(const Request& request, const Progress& progress) {
    const std::string path = request.pasted_text ? "" : request.paths.at(0);
    if (os::status(path).size > largest_log)
        throw Failure("error.too-large", {{"path", path}, {"limit", binary_size(largest_log)}});
    progress.report("stage.reading", paths::name(path));
    LogReader reader(path == "-" ? "" : path, request.encoding);
    if (request.pasted_text)
        reader.feed(*request.pasted_text);
    else
        os::read_stream(
            path,
            [&reader](std::string_view piece) {
                reader.feed(piece);
                return true;
            },
            progress);
    Log log = reader.finish();
    for (const LogFact& fact : log.facts) {
        const std::string named = value_of(fact.values, "value");
        // A path that starts with two slashes would make Windows reach out to a server.
        if (fact.name == "path" && !named.starts_with("//") && (os::is_file(named) || os::is_folder(named)))
            add_unique(log.local_paths, named);
    }
    return log;
}

}  // namespace

struct Session::State {
    std::unique_ptr<HostFiles> files;
    std::map<std::string, Subject> subjects;
    std::optional<MachineFacts> local;
    std::optional<Log> log;
    Values host_paths;
};

Session::Session() : state_(std::make_unique<State>()) {}
Session::~Session() = default;

Report Session::run(const Request& request, const Progress& progress) {
    if (request.saved_report)
        return load_report(request.paths.at(0));
    if (request.kind == ReportKind::diff) {
        Report report = compare(load_report(request.paths.at(0)), load_report(request.paths.at(1)));
        report.subjects = request.paths;
        return report;
    }
    Report report = new_report(request.kind, request.paths);
    std::erase(report.subjects, "-");
    try {
        if (request.kind == ReportKind::check)
            check(request, report, progress);
        else if (request.kind == ReportKind::explain)
            explain(request, report, progress);
        else
            inspect(request, report, progress);
    } catch (const Cancelled&) {
        // What was finished is still judged.
    }
    report.cancelled = progress.cancelled();
    judge(report);
    return report;
}

void Session::inspect(const Request& request, Report& report, const Progress& progress) {
    Survey depth = request.quick ? Survey::quick : Survey::full;
    depth = request.kind == ReportKind::conv ? Survey::convolution : depth;
    MachineFacts facts = survey_machine({depth, request.cudnn, request.convolution, probe_options(request)}, progress);
    report.targets = targets_of(facts.machine, facts.devices);
    report.machine = std::move(facts.machine);
    report.devices = std::move(facts.devices);
}

void Session::add_local_gpus(const Request& request, Report& report, const Progress& progress) {
    const MachineFacts facts =
        state_->local ? *state_->local
                      : survey_machine({.depth = Survey::gpus_only, .probe = probe_options(request)}, progress);
    if (!progress.cancelled())
        state_->local = facts;
    report.machine = facts.machine;
    report.devices = facts.devices;
    report.targets = targets_of(facts.machine, facts.devices);
    for (Target& target : report.targets)
        target.local = true;
}

void Session::check(const Request& request, Report& report, const Progress& progress) {
    report.targets = named_targets(request);
    const bool local = report.targets.empty();
    if (request.trial && !local)
        throw Failure("error.trial-needs-local-gpu");
    if (const std::string root = checked_root(request.root); !state_->files || state_->files->root() != root) {
        state_->subjects.clear();
        state_->host_paths.clear();
        state_->files = std::make_unique<HostFiles>(root);
    }
    HostFiles& files = *state_->files;
    std::vector<const Subject*> subjects;
    for (const std::string& path : request.paths) {
        if (!state_->subjects.contains(path))
            state_->subjects.emplace(path, open_subject(files, path, progress));
        add_unique(subjects, &state_->subjects.at(path));
    }

    const TargetSystem system{request.environment, !local};
    FileCollector collector(files, system, report, progress);
    for (const Subject* subject : subjects) {
        if (subject->kind != Subject::Kind::kernel_source)
            collector.add(*subject);
    }
    state_->host_paths = collector.host_paths();
    if (local && needs_gpu(report) && !progress.cancelled())
        add_local_gpus(request, report, progress);
    const Platform platform = report.files.empty() || report.files.front().machine.empty()
                                  ? host_platform()
                                  : report.files.front().platform();
    report.machine.platform = host_platform();
    for (const auto& [name, value] : gpu_variables(target_environment(files, system, platform))) {
        // The driver's own state was seen in the real environment, not the simulated one.
        if (contains(name, "JIT") || report.machine.probes.empty())
            report.machine.environment[name] = value;
    }
    for (Target& target : report.targets)
        target.platform = platform;

    for (const Subject* subject : subjects) {
        const auto fits = [&report](const std::vector<KernelBuild>& builds) {
            return kernels_fit(builds, report.targets);
        };
        if (subject->kind == Subject::Kind::kernel_source)
            report.kernels.push_back(measure_kernels(subject->path,
                                                     {request.defines, request.include_folders, probe_options(request)},
                                                     fits, report.machine.probes, progress));
    }
    if (request.trial)
        run_module_trials(request, report, state_->host_paths, progress);
    name_failing_kernels(report, state_->host_paths);
}

void Session::explain(const Request& request, Report& report, const Progress& progress) {
    report.targets = named_targets(request);
    if (!state_->log)
        state_->log = read_log(request, progress);
    report.log = *state_->log;
    if (request.this_machine && report.targets.empty())
        add_local_gpus(request, report, progress);
}

SymbolList Session::symbols(const std::string& path) {
    const BinaryPtr binary = state_->files ? state_->files->open(value_of(state_->host_paths, path)) : nullptr;
    SymbolList list;
    if (binary && binary->elf) {
        for (const ElfImport& import : binary->elf->symbols.imports())
            list.imports.push_back(demangle(std::string(import.name)));
        for (const ElfSymbol& symbol : binary->elf->symbols.exports())
            list.exports.push_back(demangle(std::string(symbol.name)));
    } else if (binary && binary->pe) {
        for (const PeImport& import : binary->pe->imports) {
            for (const std::string& symbol : import.symbols)
                list.imports.push_back(import.dll + "!" + demangle(symbol));
        }
        for (const auto& [name, ordinal] : binary->pe->export_names)
            list.exports.push_back(demangle(name));
    }
    std::sort(list.imports.begin(), list.imports.end());
    std::sort(list.exports.begin(), list.exports.end());
    return list;
}

Strings Session::exporters_of(const std::string& symbol) {
    Strings found;
    for (const auto& [shown, path] : state_->host_paths) {
        if (const BinaryPtr binary = state_->files->open(path); binary && binary->exports(symbol))
            found.push_back(shown);
    }
    return found;
}

GpuLibrary Session::with_kernels(GpuLibrary library) {
    for (ModuleGroup& group : library.code.groups) {
        group.extents.resize(std::min<std::size_t>(group.extents.size(), 4));
        name_kernels(value_of(state_->host_paths, library.path), group);
    }
    return library;
}

Report diagnose(ReportKind kind, Facts facts) {
    Report report = new_report(kind, {});
    static_cast<Facts&>(report) = std::move(facts);
    judge(report);
    return report;
}

Report compare(const Report& first, const Report& second) {
    Report report = new_report(ReportKind::diff, {});
    report.differences = compare_reports(first, second);
    judge(report);
    return report;
}

Strings python_environments() {
    HostFiles files;
    const Values environment = os::environment();
    return Installations(files, environment, host_platform()).python_environments();
}

Strings known_gpu_names() {
    return all_gpu_names();
}

std::string product_version() {
    return GPUTRIAGE_VERSION;
}

}  // namespace triage
