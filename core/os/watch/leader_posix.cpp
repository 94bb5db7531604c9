#include "core/os/watch/leader_posix.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "core/os/watch/forwarding_posix.h"
#include "core/os/watch/proc_posix.h"

namespace triage::os {
namespace {

using NoticeKind = Leader::Notice::Kind;

// Asked for in the place of a signal.
constexpr int give_terminal = -1;
constexpr int take_terminal = -2;

void tell(int notices, const Leader::Notice& notice) {
    std::ignore = ::write(notices, &notice, sizeof notice);
}

/// Its number is zero if none came in time.
siginfo_t next_signal(const timespec* patience = nullptr) {
    sigset_t all{};
    sigfillset(&all);
    siginfo_t info{};
    return ::sigtimedwait(&all, &info, patience) > 0 ? info : siginfo_t{};
}

void close_all_but(int first, int second) {
    for (const int number : open_descriptors()) {
        if (number != first && number != second)
            ::close(number);
    }
}

pid_t start_listener(int notices) {
    const pid_t leader = ::getpid();
    if (const pid_t id = ::fork(); id != 0)
        return id;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_all_but(notices, notices);
    for (;;) {
        const siginfo_t info = next_signal();
        if (info.si_signo == 0)
            continue;
        if (info.si_code == SI_QUEUE && info.si_pid == leader)
            ::_exit(0);
        // Of the kernel's signals, only those for a job that touches its terminal from the background begin here.
        if (info.si_code == SI_USER ? info.si_pid != leader : info.si_signo == SIGTTIN || info.si_signo == SIGTTOU)
            tell(notices, {NoticeKind::group_signal, info.si_signo});
    }
}

class Leading {
public:
    Leading(pid_t keeper, int terminal, int notices) : keeper_(keeper), terminal_(terminal), notices_(notices) {}

    [[noreturn]] void run(const std::function<void()>& become_command) {
        // A shell's job leads its group, and a script's command does not. setsid() and `timeout` can tell.
        const bool leads_group = ::getpgrp() == to_int(proc_status(keeper_, "PPid"));
        if (terminal_ >= 0) {
            ::setsid();
            ::ioctl(terminal_, TIOCSCTTY, 0);
            ::prctl(PR_SET_PDEATHSIG, SIGHUP);
            listener_ = start_listener(notices_);
        }
        command_ = listener_ < 0 ? -1 : ::fork();
        if (command_ == 0)
            become_command();
        if (command_ < 0) {
            tell(notices_, {NoticeKind::none, errno});
            ::_exit(0);
        }
        if (terminal_ >= 0) {
            group_ = holder_ = leads_group ? command_ : listener_;
            for (const pid_t member : {group_, command_, listener_})
                ::setpgid(member, group_);
            ::tcsetpgrp(terminal_, group_);
        }
        tell(notices_, {NoticeKind::started, command_, group_});
        close_all_but(terminal_, notices_);
        const int status = wait_for_command();
        if (terminal_ >= 0)
            leave_session();
        tell(notices_, {NoticeKind::changed, status});
        ::_exit(0);
    }

private:
    int wait_for_command() {
        for (;;) {
            for (int status = 0; ::waitpid(command_, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0;) {
                if (WIFEXITED(status) || WIFSIGNALED(status))
                    return status;
                // A stop that came from the caller's job would be stale news to it.
                if (!is_stopped(keeper_))
                    tell(notices_, {NoticeKind::changed, status});
            }
            constexpr timespec look_at_keeper{0, 100'000'000};
            const siginfo_t info = next_signal(group_ != 0 ? &look_at_keeper : nullptr);
            if (group_ == 0)
                continue;
            // SIGKILL and SIGSTOP to the caller's job cannot be caught and passed on.
            if (::getppid() != keeper_)
                ::kill(-group_, SIGKILL);
            else if (info.si_code == SI_QUEUE && info.si_pid == keeper_)
                obey(info.si_value.sival_int);
            else if (info.si_signo == 0 && is_stopped(keeper_))
                ::kill(-group_, SIGSTOP);
        }
    }

    void obey(int order) {
        if (order > 0) {
            ::kill(-group_, order);
            return;
        }
        const pid_t holder = ::tcgetpgrp(terminal_);
        holder_ = holder != ::getpid() ? holder : holder_;
        ::tcsetpgrp(terminal_, order == give_terminal ? holder_ : ::getpid());
    }

    void leave_session() {
        // A leader's end hangs up the foreground group, in which the command may have left a server.
        obey(take_terminal);
        ask_for_signal(listener_, 0);
        ::kill(listener_, SIGCONT);
        ::waitpid(listener_, nullptr, 0);
    }

    pid_t keeper_;
    int terminal_;
    int notices_;
    pid_t command_ = 0;
    pid_t listener_ = 0;
    pid_t group_ = 0;
    pid_t holder_ = 0;  ///< The group that had the terminal last.
};

}  // namespace

Leader::Leader(const Descriptor& terminal, const std::function<void()>& become_command) {
    auto [reading, writing] = make_pipe();
    notices_ = std::move(reading);
    const pid_t keeper = ::getpid();
    id_ = notices_ ? ::fork() : -1;
    if (id_ == 0)
        Leading(keeper, terminal.get(), writing.get()).run(become_command);
    if (id_ < 0)
        tell(writing.get(), {NoticeKind::none, errno});
}

Leader::Notice Leader::next_notice() const {
    Notice notice;
    return ::read(notices_.get(), &notice, sizeof notice) == sizeof notice ? notice : Notice{.number = EMFILE};
}

void Leader::lend_terminal(bool to_command) const {
    ask_for_signal(id_, to_command ? give_terminal : take_terminal);
}

void Leader::signal_group(int signal) const {
    ask_for_signal(id_, signal);
}

}  // namespace triage::os
