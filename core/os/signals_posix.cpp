#include "core/os/signals_posix.h"

#include <array>
#include <csignal>
#include <map>

#include "core/os/system.h"

namespace triage::os {
namespace {

/// Those whose handling this program changes.
constexpr std::array changed_signals{SIGPIPE, SIGXFSZ, SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

sigset_t ignored_at_start;
void (*interrupt_handler)() = nullptr;
volatile std::sig_atomic_t ended_by_ctrl_c = 0;

void take_interrupt(int signal) {
    if (signal == SIGINT)
        note_ctrl_c();
    interrupt_handler();
}

}  // namespace

void prepare_process() {
    for (const int signal : changed_signals) {
        if (struct sigaction now{}; ::sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_IGN)
            sigaddset(&ignored_at_start, signal);
    }
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // A parent that ignores this signal would leave us no exit status to read.
    std::signal(SIGCHLD, SIG_DFL);
}

void on_interrupt(void (*handler)()) {
    interrupt_handler = handler;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal, take_interrupt) == SIG_IGN && signal == SIGHUP)
            std::signal(signal, SIG_IGN);
    }
}

void note_ctrl_c() {
    ended_by_ctrl_c = 1;
}

void pass_on_ctrl_c() {
    if (ended_by_ctrl_c == 0)
        return;
    sigset_t only{};
    sigaddset(&only, SIGINT);
    std::signal(SIGINT, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(SIGINT);
}

void restore_signals() {
    for (const int signal : changed_signals)
        std::signal(signal, sigismember(&ignored_at_start, signal) == 1 ? SIG_IGN : SIG_DFL);
}

std::string signal_name(int signal) {
    const std::map<int, std::string> names{
        {SIGSEGV, "SIGSEGV"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},   {SIGFPE, "SIGFPE"},
        {SIGKILL, "SIGKILL"}, {SIGINT, "SIGINT"},   {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"},   {SIGQUIT, "SIGQUIT"},
        {SIGPIPE, "SIGPIPE"}, {SIGTRAP, "SIGTRAP"}, {SIGALRM, "SIGALRM"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"},
        {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGSYS, "SIGSYS"}};
    return names.contains(signal) ? names.at(signal) : "signal " + std::to_string(signal);
}

}  // namespace triage::os
