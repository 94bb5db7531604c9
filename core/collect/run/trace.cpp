#include "core/collect/run/trace.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/base/unicode.h"
#include "core/collect/machine/machine_facts.h"
#include "core/knowledge/libraries.h"
#include "core/model/call_places.h"
#include "core/os/files.h"
#include "core/os/system.h"
#include "core/os/watch/snapshot.h"

namespace triage {
namespace {

constexpr std::size_t most_processes = 256;
constexpr std::size_t most_libraries = 4000;
constexpr std::size_t most_misses = 200;
constexpr std::size_t most_unseen = 20;
constexpr std::string_view nul("\0", 1);

Values steering_variables(const Strings& assignments) {
    Values all;
    for (const std::string& assignment : assignments) {
        const std::string_view name = before(assignment, "=");
        all.emplace(os::is_windows ? upper(name) : std::string(name), after(assignment, "="));
    }
    Values kept = gpu_variables(all);
    kept.erase("CUDA_LOG_FILE");
    for (const char* name : {"LD_BIND_NOW", "SYSTEMROOT"}) {
        if (all.contains(name))
            kept[name] = all[name];
    }
    return kept;
}

std::string script_in(const Strings& arguments, const std::string& folder) {
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string word = paths::with_slashes(arguments[i]);
        if (const std::string path = paths::is_absolute(word) ? word : paths::join(folder, word); os::is_file(path))
            return os::native_path(paths::normalise(path));
    }
    return std::string(utf8_prefix(trim(join(arguments, " ")), 120));
}

void note_opened(WatchedProcess& process, const std::string& path) {
    const std::string name(paths::name(path));
    if (name.starts_with("ld.so."))
        return;
    std::erase_if(process.misses, [&name](const Miss& miss) { return equal_ignoring_case(miss.name, name); });
    process.ends_with_miss = false;
    process.is_near_gpu = process.is_near_gpu || is_cuda_library(name) || is_driver_library(name);
    if (process.opened.size() < most_libraries)
        add_unique(process.opened, path);
}

void note_missed(WatchedProcess& process, const std::string& path, std::int64_t milliseconds) {
    Miss miss{std::string(paths::name(path)), paths::name(path) != path ? path : "", milliseconds};
    if (miss.name.starts_with("ld.so."))
        return;
    if (std::erase_if(process.misses, [&miss](const Miss& earlier) { return earlier.name == miss.name; }) > 0)
        miss.path.clear();
    if (process.misses.size() == most_misses)
        process.misses.erase(process.misses.begin());
    process.misses.push_back(std::move(miss));
    process.ends_with_miss = true;
}

/// Snaps are undocumented, so only this one is understood:
/// LdrpProcessWork - ERROR: Unable to load DLL: "a.dll", Parent Module: "C:\b.dll", Status: 0xc0000135
void note_snap(WatchedProcess& process, const os::TraceEvent& event) {
    const std::string name = paths::with_slashes(before(after(event.text, "Unable to load DLL: \""), "\""));
    if (!name.empty() && contains_ignoring_case(event.text, "0xc0000135"))
        note_missed(process, contains(paths::name(name), ".") ? name : name + ".dll", event.milliseconds);
}

/// glibc reads its own variables as the program starts, and the driver reads CUDA's as it does.
void note_variable(WatchedProcess& process, const os::Snapshot& set) {
    constexpr std::size_t most_variables = 200;
    const std::string written = set.text("name");
    const std::string name(before(written, "?"));
    const auto is_it = [&name](const RunVariable& each) { return each.name == name; };
    if (name != written &&
        (any_of(process.own_variables, is_it) || contains('\0' + process.assignments, '\0' + name + "=")))
        return;
    const PythonFrame* frame = users_frame(set.stack.python, true);
    const RunVariable variable{name, set.text("value"),
                               frame != nullptr ? place_of(*frame) : os::native_path(process.program), 0,
                               set.facts.contains("late")};
    if (variable.too_late && value_of(process.environment, name) == variable.value)
        return;
    std::erase_if(process.own_variables, is_it);
    if (process.own_variables.size() < most_variables)
        process.own_variables.push_back(variable);
    if (name.starts_with("CUDA_") && !variable.too_late) {
        process.environment[name] = variable.value;
        process.set_by[name] = variable.set_at;
    }
}

std::vector<Limit> limits_in(const os::Snapshot& snapshot) {
    std::vector<Limit> limits;
    for (const auto& [name, value] : snapshot.facts) {
        if (const auto resource = enum_named<Resource>(name))
            limits.push_back({*resource, snapshot.number(name.c_str()), snapshot.number((name + "-used").c_str()),
                              snapshot.number((name + "-hard").c_str())});
    }
    return limits;
}

}  // namespace

void Trace::take(const os::TraceEvent& event) {
    using Kind = os::TraceKind;
    const auto known = processes_.find(event.process);
    WatchedProcess* process = known != processes_.end() ? &known->second : nullptr;
    if (event.kind == Kind::process)
        return start(event);
    if (event.kind == Kind::unseen)
        return note_unseen(std::string(event.text), process);
    if (event.kind == Kind::finished)
        return finish(event);
    if (event.kind == Kind::repeated)
        run_.programs += run_.programs < INT32_MAX ? 1 : 0;
    if (event.kind == Kind::not_started)
        refusal_ = event.text;
    if (process == nullptr)
        return;
    if (event.kind == Kind::arguments) {
        process->script = script_in(split(event.text, nul), process->folder);
    } else if (event.kind == Kind::opened) {
        note_opened(*process, std::string(event.text));
    } else if (event.kind == Kind::missed) {
        note_missed(*process, std::string(event.text), event.milliseconds);
    } else if (event.kind == Kind::loader_note) {
        note_snap(*process, event);
    } else if (event.kind == Kind::mapped && process->mapped.size() < most_libraries) {
        process->mapped.emplace(event.text);
    } else if (event.kind == Kind::variable) {
        note_variable(*process, os::Snapshot::decode(event.text));
    } else if (event.kind == Kind::limits) {
        process->limits = limits_in(os::Snapshot::decode(event.text));
    } else if (event.kind == Kind::crashed) {
        process->crashed = true;
    } else if (event.kind == Kind::ended) {
        process->exit_code = event.number;
        process->ended_at = event.milliseconds;
    }
}

void Trace::start(const os::TraceEvent& event) {
    Strings fields = split(event.text, nul);
    fields.resize(std::max<std::size_t>(fields.size(), 2));
    WatchedProcess process{fields[0], fields[1], "", steering_variables({fields.begin() + 2, fields.end()})};
    process.assignments = after(after(event.text, nul), nul);
    if (const auto parent = processes_.find(event.number); parent != processes_.end()) {
        process.set_by = parent->second.set_by;
        // What a parent has set is passed down, and is still that line's doing.
        process.own_variables = parent->second.own_variables;
        std::erase_if(process.own_variables, [&process](const RunVariable& each) {
            return each.too_late || !contains('\0' + process.assignments, '\0' + each.name + "=" + each.value + '\0');
        });
        Values both = process.environment;
        both.insert(parent->second.environment.begin(), parent->second.environment.end());
        for (const auto& [name, value] : both) {
            if (process.environment.contains(name) != parent->second.environment.contains(name) ||
                value != value_of(parent->second.environment, name))
                process.set_by[name] = parent->second.script;
        }
    }
    run_.programs += run_.programs < INT32_MAX ? 1 : 0;
    make_room();
    processes_[event.process] = std::move(process);
}

void Trace::make_room() {
    if (processes_.size() < most_processes)
        return;
    const auto worth = [](const auto& entry) {
        const WatchedProcess& process = entry.second;
        // The first are the launchers, and those still running may yet do anything.
        return std::tuple(entry.first <= 8, process.is_near_gpu || process.crashed, !process.exit_code,
                          process.failed());
    };
    auto least = processes_.begin();
    for (auto entry = processes_.begin();
         entry != processes_.end() && worth(*least) > std::tuple(false, false, false, false); ++entry)
        least = worth(*entry) < worth(*least) ? entry : least;
    if (loaded_by_forgotten_.size() < most_libraries)
        loaded_by_forgotten_.insert(least->second.opened.begin(), least->second.opened.end());
    processes_.erase(least);
}

void Trace::note_unseen(const std::string& reason, WatchedProcess* process) {
    const std::string program = process != nullptr ? os::native_path(process->program) : "";
    if (process != nullptr)
        process->searches_seen = false;
    // It has been watched many times before, and loaded next to nothing.
    if (reason == "repeated")
        return;
    // Python asks this static program where libraries are, and it loads none.
    if (reason == "static" && paths::name(program).starts_with("ldconfig"))
        return;
    if (run_.unseen.size() < most_unseen &&
        !any_of(run_.unseen, [&](const TraceGap& other) { return other.reason == reason && other.program == program; }))
        run_.unseen.push_back({reason, program});
}

void Trace::finish(const os::TraceEvent& event) {
    finished_ = true;
    run_.exit_code = event.number;
    run_.signal = event.text;
    run_.seconds = static_cast<double>(event.milliseconds) / 1000;
    const auto for_all = [this](std::string_view reason) {
        return any_of(run_.unseen,
                      [reason](const TraceGap& unseen) { return unseen.reason == reason && unseen.program.empty(); });
    };
    for (auto& [id, process] : processes_) {
        process.searches_seen = process.searches_seen && !for_all("forbidden") && !for_all("searches");
        // Looking now and then shows no endings, so each is given the command's.
        if (for_all("forbidden"))
            process.exit_code = run_.exit_code;
    }
}

}  // namespace triage
