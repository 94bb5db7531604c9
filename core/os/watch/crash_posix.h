#pragma once

#include <csignal>
#include <optional>

#include "core/os/watch/snapshot.h"
#include "core/os/watch/stack_posix.h"

namespace triage::os {

/// Tells the signal that ends a thread's process from those that it handles, as a JVM does all the time. Handlers that
/// only print a trace and then die or exit are looked past, to the fault that called them.
class CrashWatch {
public:
    /// At the stop before a signal is delivered. A snapshot if it is a crash.
    std::optional<Snapshot> take_signal(pid_t thread, pid_t process, int signal);
    /// At the stop before it exits with an error.
    std::optional<Snapshot> take_exit(pid_t thread) const;

private:
    struct Fault {
        siginfo_t info{};
        Registers registers;
    };

    /// The first of the handled ones that the thread has not got over.
    const Fault* unsurvived(StackReader& reader, pid_t thread, const Registers& now) const;
    static Snapshot describe(StackReader& reader, pid_t thread, const Fault& fault);

    std::vector<Fault> handled_;
};

}  // namespace triage::os
