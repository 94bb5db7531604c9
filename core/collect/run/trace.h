#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/model/run.h"
#include "core/os/watch/watch.h"

namespace triage {

/// A library that a loader looked for in vain.
struct Miss {
    std::string name;
    std::string path;  ///< If one place alone was tried, as for a library that is asked for by its path.
    std::int64_t milliseconds = 0;
};

/// One program of a run, with its forks and threads.
struct WatchedProcess {
    std::string program;
    std::string folder;
    std::string script;                      ///< The file that it was given to run, or else its arguments.
    Values environment;                      ///< The variables that steer loaders and drivers.
    std::string assignments;                 ///< All of its variables, each ended by a NUL. They may hold secrets.
    std::vector<RunVariable> own_variables;  ///< Those that it set itself, with their last values.
    std::vector<Limit> limits;
    Values set_by;   ///< For each that a launcher changed: that launcher.
    Strings opened;  ///< In order.
    std::set<std::string> mapped;
    std::vector<Miss> misses;  ///< In order; one that was later found is taken out.
    bool ends_with_miss = false;
    bool searches_seen = true;
    bool crashed = false;  ///< It, or a fork of it.
    bool is_near_gpu = false;
    std::optional<int> exit_code;
    std::int64_t ended_at = 0;

    bool failed() const { return exit_code.value_or(0) != 0; }
};

/// Puts the events of a run together, in bounded memory.
class Trace {
public:
    void take(const os::TraceEvent& event);

    /// Why the command did not start; empty if it did.
    const std::string& refusal() const { return refusal_; }
    bool finished() const { return finished_; }
    /// The ending, and what could not be seen.
    const Run& run() const { return run_; }
    /// In the order of their starts. Of a long run, those that ended well and never neared the GPU are forgotten,
    const std::map<int, WatchedProcess>& processes() const { return processes_; }
    /// all but for what they loaded.
    const std::set<std::string>& loaded_by_forgotten() const { return loaded_by_forgotten_; }

private:
    void start(const os::TraceEvent& event);
    void make_room();
    void note_unseen(const std::string& reason, WatchedProcess* process);
    void finish(const os::TraceEvent& event);

    Run run_;
    std::string refusal_;
    bool finished_ = false;
    std::map<int, WatchedProcess> processes_;
    std::set<std::string> loaded_by_forgotten_;
};

}  // namespace triage
