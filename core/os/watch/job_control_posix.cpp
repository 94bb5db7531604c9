#include "core/os/watch/job_control_posix.h"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>

#include "core/os/watch/forwarding_posix.h"
#include "core/os/watch/proc_posix.h"

namespace triage::os {

JobControl::JobControl(const Job& job, const Leader& leader, Streams& streams)
    : job_(job), leader_(leader), streams_(streams) {
    sigset_t all{};
    sigfillset(&all);
    sigdelset(&all, SIGCHLD);
    signals_ = Descriptor(::signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC));
    take_signals(true);
}

std::optional<int> JobControl::run() {
    for (;;) {
        std::array ready{pollfd{signals_.get(), POLLIN, 0}, pollfd{leader_.notices(), POLLIN, 0},
                         pollfd{lost_front_ ? -1 : job_.channel, 0, 0}};
        if (::poll(ready.data(), ready.size(), asked_.empty() ? 100 : 10) == 0 && asked_.empty())
            compare_stops();
        take_signals(false);
        send_what_is_due();
        // Whoever killed the front meant to kill the command.
        if (ready[2].revents != 0) {
            lost_front_ = true;
            ::kill(job_.is_window ? -job_.command : job_.command, SIGKILL);
        }
        if (ready[1].revents == 0)
            continue;
        const Leader::Notice notice = leader_.next_notice();
        if (notice.kind == Leader::Notice::Kind::none)
            return std::nullopt;
        if (notice.kind == Leader::Notice::Kind::group_signal) {
            heard_[notice.number] = Clock::now();
            ::kill(0, notice.number);
        } else if (WIFEXITED(notice.number) || WIFSIGNALED(notice.number)) {
            // It may have ended while the front was stopped.
            if ((command_stopped_ || front_told_to_stop_) && !job_.is_window)
                wake_front();
            return notice.number;
        } else {
            take_change(notice.number);
        }
    }
}

void JobControl::take_signals(bool command_is_new) {
    for (signalfd_siginfo info{}; ::read(signals_.get(), &info, sizeof info) == sizeof info;) {
        const auto signal = static_cast<int>(info.ssi_signo);
        const auto sender = static_cast<pid_t>(info.ssi_pid);
        if (signal == SIGRTMIN && info.ssi_code == SI_QUEUE && sender == job_.front) {
            // A SIGCONT that the front passes on may have come before it stopped, so that one does not say this.
            if (info.ssi_int == stop_is_over)
                front_told_to_stop_ = false;
            // Only real-time signals queue up.
            else if (info.ssi_int >= SIGRTMIN || !asked_.contains(info.ssi_int))
                asked_.emplace(info.ssi_int, Clock::now());
        } else if (sender != ::getpid()) {
            heard_[signal] = Clock::now();
            if (command_is_new)
                ::kill(job_.command, signal);
            else
                pass_to_group(info);
        }
    }
}

void JobControl::pass_to_group(const signalfd_siginfo& info) {
    const auto signal = static_cast<int>(info.ssi_signo);
    const bool from_terminal = info.ssi_code == SI_KERNEL;
    if (signal == SIGWINCH || signal == SIGCONT)
        streams_.follow_terminals(signal == SIGCONT);
    if (job_.group == 0) {
        // `timeout` and its like make a group of their own, which is the job's when they are started alone.
        if (!job_.is_window && ::getpgrp() == job_.front && ::getpgid(job_.command) == job_.command)
            ::kill(-job_.command, signal);
    } else if (!from_terminal || (signal != SIGWINCH && !streams_.controlling_terminal()->press(signal))) {
        leader_.signal_group(signal);
    }
}

void JobControl::send_what_is_due() {
    constexpr auto one_sending = std::chrono::milliseconds(30);
    std::erase_if(asked_, [&](const auto& request) {
        const auto& [signal, asked_at] = request;
        if (Clock::now() < asked_at + one_sending)
            return false;
        if (heard_[signal] + 10 * one_sending > asked_at)
            return true;
        // The next SIGCONT is for this stop, however soon it comes.
        if (signal == SIGTSTP)
            heard_.erase(SIGCONT);
        if (signal == SIGCONT)
            streams_.follow_terminals(true);
        if (signal == SIGCONT && job_.group != 0)
            leader_.signal_group(signal);
        else
            ::kill(job_.is_window ? -job_.command : job_.command, signal);
        return true;
    });
}

void JobControl::take_change(int status) {
    command_stopped_ = WIFSTOPPED(status);
    if (!command_stopped_ || job_.is_window || is_stopped(job_.front))
        return;
    // The shell's prompt comes after the command's last words.
    streams_.flush_terminals();
    front_told_to_stop_ = true;
    ask_for_signal(job_.front, WSTOPSIG(status));
}

/// The front cannot catch SIGSTOP, nor know that the command alone was continued.
void JobControl::compare_stops() {
    if (job_.is_window || command_stopped_ || !is_stopped(job_.front))
        return;
    if (front_told_to_stop_)
        return wake_front();
    heard_.erase(SIGCONT);
    if (job_.group != 0)
        leader_.signal_group(SIGSTOP);
    else
        ::kill(job_.command, SIGSTOP);
}

void JobControl::wake_front() {
    heard_[SIGCONT] = Clock::now();
    ::kill(job_.front, SIGCONT);
}

}  // namespace triage::os
