#pragma once

#include <sys/types.h>

#include <unordered_map>

#include "core/os/watch/channel.h"
#include "core/os/watch/tracee_posix.h"

namespace triage::os {

/// Follows a command and all that it starts with ptrace, and sees every file that their loaders try.
///
/// glibc's loader opens files through one instruction of its own. A new program is stopped at each system call until
/// that instruction has shown itself; from then on a hardware breakpoint stops it there alone, so the program's own
/// work runs at full speed. Unlike a seccomp filter, that needs no no_new_privs and can be taken off again.
class Tracer {
public:
    Tracer(TraceWriter& writer, pid_t command) : writer_(writer), command_(command) {}

    /// The command must not have called exec yet. False where tracing is forbidden.
    bool attach();
    /// Returns when the command's parent, which is our child, has ended.
    void follow(pid_t leader);
    /// Lets go of whatever the command left running.
    void leave();

private:
    struct Thread {
        int process = 0;
        bool is_first = false;       ///< The one that called exec, whose end is the program's.
        bool awaits_loader = false;  ///< The next open is the loader's.
        std::uint64_t loader_open = 0;
        std::uint64_t libc_exec = 0;  ///< Where a late exec is seen coming.
        bool has_breakpoint = false;
        int stops_left = 0;  ///< At system calls.
    };

    void take(pid_t id, int status);
    Thread& thread_of(pid_t id);
    /// These say whether the thread is still ours to watch.
    bool note_exec(pid_t id, Thread& thread);
    bool note_call(pid_t id, Thread& thread);
    bool note_coming_exec(const Thread& thread, const std::string& path);
    bool note_open(const Thread& thread, const std::string& path);
    void resume(pid_t id, const Thread& thread, int signal);
    void release(pid_t id, int signal);

    TraceWriter& writer_;
    pid_t command_;
    std::unordered_map<pid_t, Thread> threads_;
    int process_count_ = 0;
    bool leaving_ = false;
};

/// Sends an `ended` or `finished` event for a wait status.
void send_ending(TraceWriter& writer, TraceKind kind, int process, int status);

}  // namespace triage::os
