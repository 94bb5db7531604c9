#pragma once

#include <string>

namespace triage::os {

/// Gives each signal back the handling that it had when this process started. Safe between fork and exec.
void restore_signals();

/// SIGINT has ended the work, or the command that was watched. Safe in a signal handler.
void note_ctrl_c();

/// "SIGSEGV", or "signal 40".
std::string signal_name(int signal);

}  // namespace triage::os
