#include "core/os/watch/forwarding_posix.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "core/base/containers.h"

namespace triage::os {
namespace {

constexpr std::array requests_to_end{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
constexpr std::array crashes{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};
constexpr std::array own_limits{SIGPIPE, SIGXFSZ, SIGXCPU};

std::atomic<pid_t> keeper_to_tell = 0;
std::atomic<bool> was_interrupted = false;
std::array<struct sigaction, NSIG> earlier_actions{};

void stop_as_the_command_did(int signal) {
    const struct sigaction by_default {};
    struct sigaction ours {};
    sigset_t only{};
    sigaddset(&only, signal);
    ::sigaction(signal, &by_default, &ours);
    ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    ::raise(signal);
    ::sigaction(signal, &ours, nullptr);
    ask_for_signal(keeper_to_tell, stop_is_over);
    // Either we were continued, or there is no shell to do that and the kernel did not stop us.
    ask_for_signal(keeper_to_tell, SIGCONT);
}

void forward_signal(int signal, siginfo_t* info, void* /*context*/) {
    const int error = errno;
    const bool is_our_own = info->si_code > 0 || info->si_pid == ::getpid();
    if (signal == SIGRTMIN && info->si_code == SI_QUEUE && info->si_pid == keeper_to_tell) {
        stop_as_the_command_did(info->si_value.sival_int);
    } else if (is_our_own && has(crashes, signal)) {
        ::sigaction(signal, &earlier_actions.at(static_cast<std::size_t>(signal)), nullptr);
        ::raise(signal);
    } else if (!is_our_own || !has(own_limits, signal)) {
        was_interrupted = was_interrupted || has(requests_to_end, signal);
        ask_for_signal(keeper_to_tell, signal);
    }
    errno = error;
}

}  // namespace

void ask_for_signal(pid_t whom, int signal) {
    ::sigqueue(whom, SIGRTMIN, sigval{.sival_int = signal});
}

SignalForwarding::SignalForwarding(pid_t keeper) {
    keeper_to_tell = keeper;
    was_interrupted = false;
    struct sigaction action {};
    action.sa_sigaction = forward_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    // The system refuses those that cannot be caught.
    for (int signal = 1; signal < NSIG; ++signal)
        ::sigaction(signal, signal == SIGCHLD ? nullptr : &action,
                    &earlier_actions.at(static_cast<std::size_t>(signal)));
}

SignalForwarding::~SignalForwarding() {
    for (int signal = 1; signal < NSIG; ++signal)
        ::sigaction(signal, &earlier_actions.at(static_cast<std::size_t>(signal)), nullptr);
}

bool SignalForwarding::interrupted() {
    return was_interrupted;
}

}  // namespace triage::os
