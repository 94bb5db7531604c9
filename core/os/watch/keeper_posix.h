#pragma once

#include <array>
#include <csignal>

namespace triage::os {

/// The keeper is asked to send one of these on by SIGRTMIN, whose value names it.
inline constexpr std::array forwarded_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

}  // namespace triage::os
