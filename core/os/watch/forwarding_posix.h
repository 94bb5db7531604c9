#pragma once

#include <sys/types.h>

namespace triage::os {

/// The keeper and the process that started it ask things of each other by SIGRTMIN, whose value names a signal: the
/// keeper is to send it to the command, and the other is to stop by it.
void ask_for_signal(pid_t whom, int signal);
/// In place of a signal: the front has stopped as it was told to, and goes on.
inline constexpr int stop_is_over = 0;

/// While it lives, this process stands for the command: a signal to it is one to the command, and it stops when the
/// command stops, which is how a shell learns of that.
class SignalForwarding {
public:
    explicit SignalForwarding(pid_t keeper);
    SignalForwarding(const SignalForwarding&) = delete;
    SignalForwarding& operator=(const SignalForwarding&) = delete;
    ~SignalForwarding();

    /// Whether one of the signals was a request to end.
    static bool interrupted();
};

}  // namespace triage::os
