#include "core/os/watch/keeper_posix.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cstdlib>
#include <list>
#include <system_error>

#include "core/base/containers.h"
#include "core/os/files.h"
#include "core/os/watch/proc_posix.h"
#include "core/os/watch/relay_posix.h"
#include "core/os/watch/tracer_posix.h"

namespace triage::os {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

bool is_one_file(int first, int second) {
    struct stat a {};
    struct stat b {};
    return ::fstat(first, &a) == 0 && ::fstat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

std::vector<int> open_descriptors() {
    std::vector<int> numbers;
    for (const FolderEntry& entry : list_folder("/proc/self/fd").value_or(std::vector<FolderEntry>()))
        numbers.push_back(to_int(entry.name));
    std::erase_if(numbers, [](int number) { return ::fcntl(number, F_GETFD) < 0; });
    return numbers;
}

class Keeper {
public:
    explicit Keeper(const KeeperOrder& order)
        : order_(order.order),
          traces_(order.traces),
          channel_(to_int(order.link)),
          writer_([this](std::string_view bytes) { write_all(channel_, bytes); }) {
        ::fcntl(channel_, F_SETFD, FD_CLOEXEC);
        // The command stays in our process group, so the terminal's signals reach it, and we must sit them out.
        sigemptyset(&held_);
        for (const int signal : forwarded_signals)
            sigaddset(&held_, signal);
        for (const int signal : {SIGRTMIN, SIGWINCH, SIGPIPE, SIGXFSZ, SIGTSTP, SIGTTIN, SIGTTOU})
            sigaddset(&held_, signal);
        ::sigprocmask(SIG_BLOCK, &held_, &inherited_mask_);
        inherited_child_signal_ = std::signal(SIGCHLD, SIG_DFL);
    }

    void run() {
        const std::vector<int> inherited = open_descriptors();
        make_relays(inherited);
        auto [gate, opener] = make_pipe();
        command_ = ::fork();
        if (command_ == 0) {
            opener.close();
            become_command(gate);
        }
        if (command_ < 0)
            return writer_.send(TraceKind::not_started, 0, 0, std::generic_category().message(errno));
        // What the user passed down is the command's alone: nobody is to wait for us to close it.
        for (const int number : inherited) {
            if (number != channel_ && !has(destinations_, number))
                ::close(number);
        }
        Tracer tracer(writer_, command_);
        const bool traced = tracer.attach();
        opener.close();
        for (Relay& relay : relays_)
            relay.start();
        std::thread([this] { pass_signals(); }).detach();
        if (!traced)
            writer_.send(TraceKind::unseen, 0, 0, "forbidden");

        const int status = traced ? tracer.follow() : poll_processes(writer_, command_);
        ended_ = true;
        for (Relay& relay : relays_)
            relay.drain();
        send_ending(writer_, TraceKind::finished, 0, status);
        // Staying must not keep a disk from being unmounted.
        std::ignore = ::chdir("/");
        tracer.leave();
        relays_.clear();
    }

private:
    void make_relays(const std::vector<int>& inherited) {
        const auto add = [this](const std::vector<int>& streams, const std::vector<int>& destinations) {
            const Relay& relay = relays_.emplace_back(writer_, streams.front(), destinations);
            for (const int stream : streams)
                stand_ins_[stream] = relay.writing_end();
            append(destinations_, destinations);
        };
        if (order_.passage == Passage::nowhere) {
            add({STDOUT_FILENO, STDERR_FILENO}, {});
        } else if (order_.passage == Passage::to_errors) {
            add({STDOUT_FILENO, STDERR_FILENO}, {STDERR_FILENO});
        } else if (is_one_file(STDOUT_FILENO, STDERR_FILENO)) {
            // One stand-in keeps their lines in order.
            add({STDOUT_FILENO, STDERR_FILENO}, {STDOUT_FILENO, STDERR_FILENO});
        } else {
            for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
                if (has(inherited, stream))
                    add({stream}, {stream});
            }
        }
        relays_.emplace_back(writer_, TraceKind::driver_log, traces_ + "/driver");
        relays_.emplace_back(writer_, TraceKind::cudnn_log, traces_ + "/cudnn");
        variables_ = log_variables(traces_ + "/driver", traces_ + "/cudnn", order_.trace_cudnn);
        writer_.say_what_logs_are_unseen(variables_);
    }

    [[noreturn]] void become_command(const Descriptor& gate) {
        char nothing = 0;
        std::ignore = ::read(gate.get(), &nothing, 1);
        for (const auto& [stream, stand_in] : stand_ins_)
            ::dup2(stand_in, stream);
        if (order_.passage == Passage::nowhere) {
            ::setsid();
            ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        }
        for (const auto& [name, value] : variables_)
            ::setenv(name.c_str(), value.c_str(), 1);
        std::signal(SIGCHLD, inherited_child_signal_);
        ::sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
        const std::vector<char*> pointers = c_strings(order_.command);
        if (order_.folder.empty() || ::chdir(order_.folder.c_str()) == 0)
            ::execvp(pointers.front(), pointers.data());
        writer_.send(TraceKind::not_started, 0, 0, std::generic_category().message(errno));
        ::_exit(127);
    }

    void send_to_command(int signal) const {
        if (!ended_)
            ::kill(order_.passage == Passage::nowhere ? -command_ : command_, signal);
    }

    /// A signal that reached us too was sent to the whole group, and the command has it already.
    void pass_signals() {
        constexpr auto one_sending = 30ms;
        constexpr timespec pause{0, 10'000'000};
        std::map<int, Clock::time_point> heard;
        std::map<int, Clock::time_point> asked;
        while (!ended_) {
            siginfo_t info{};
            const int signal = ::sigtimedwait(&held_, &info, &pause);
            (signal == SIGRTMIN ? asked[info.si_value.sival_int] : heard[signal]) = Clock::now();
            std::erase_if(asked, [&](const auto& request) {
                const bool due = Clock::now() > request.second + one_sending;
                if (due && heard[request.first] + 10 * one_sending < request.second)
                    send_to_command(request.first);
                return due;
            });
            if (signal == SIGWINCH)
                follow_terminal_size();
            end_with_parent();
        }
    }

    /// The command may have asked for the size before its stand-in had the new one.
    void follow_terminal_size() const {
        bool changed = false;
        for (const Relay& relay : relays_)
            changed = relay.follow_terminal_size() || changed;
        if (changed)
            ::kill(0, SIGWINCH);
    }

    /// Whoever killed the parent meant to kill the command.
    void end_with_parent() const {
        if (pollfd link{channel_, 0, 0}; ::poll(&link, 1, 0) <= 0 || ended_)
            return;
        for (const char* name : {"/driver", "/cudnn", ""})
            std::remove((traces_ + name).c_str());
        send_to_command(SIGKILL);
    }

    WatchOrder order_;
    std::string traces_;
    int channel_;
    TraceWriter writer_;
    sigset_t held_{};
    sigset_t inherited_mask_{};
    void (*inherited_child_signal_)(int) = nullptr;
    std::list<Relay> relays_;
    std::map<int, int> stand_ins_;
    std::vector<int> destinations_;
    Values variables_;
    pid_t command_ = 0;
    std::atomic<bool> ended_ = false;
};

}  // namespace

int keep_watch(const Strings& arguments) {
    const KeeperOrder order = KeeperOrder::from(arguments);
    if (order.order.command.empty())
        return 2;
    Keeper keeper(order);
    keeper.run();
    // The thread for signals still refers to the keeper.
    std::_Exit(0);
}

}  // namespace triage::os
