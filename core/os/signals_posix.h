#pragma once

#include <string>

namespace triage::os {

/// Gives each signal back the handling that it had when this process started. Safe between fork and exec.
void restore_signals();

/// "SIGSEGV", or "signal 40".
std::string signal_name(int signal);

}  // namespace triage::os
