#pragma once

#include <sys/signalfd.h>

#include "core/os/watch/leader_posix.h"
#include "core/os/watch/streams_posix.h"

namespace triage::os {

/// Keeps the command and the `gputriage` that the caller sees, the front, in step: the command gets the front's
/// signals, and the front stops and goes on as the command does. Every signal must be blocked.
///
/// The keeper is in the caller's process group. So a signal that it hears too was for the whole job, and one that the
/// front alone reports was for the command alone.
class JobControl {
public:
    struct Job {
        pid_t front = 0;
        pid_t command = 0;
        pid_t group = 0;         ///< The command's, if it is in a session of the leader's.
        bool is_window = false;  ///< The front stands for nothing, and the command has a session of its own.
        int channel = -1;
    };

    /// The command must not have called exec yet.
    JobControl(const Job& job, const Leader& leader, Streams& streams);

    /// Returns the command's wait status, or nothing if its parent was killed.
    std::optional<int> run();
    bool lost_front() const { return lost_front_; }

private:
    using Clock = std::chrono::steady_clock;

    void take_signals(bool command_is_new);
    void pass_to_group(const signalfd_siginfo& info);
    void send_what_is_due();
    void take_change(int status);
    void compare_stops();
    void wake_front();

    Job job_;
    const Leader& leader_;
    Streams& streams_;
    Descriptor signals_;
    std::map<int, Clock::time_point> heard_;
    std::multimap<int, Clock::time_point> asked_;
    bool command_stopped_ = false;
    bool front_told_to_stop_ = false;
    bool lost_front_ = false;
};

}  // namespace triage::os
