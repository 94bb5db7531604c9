#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>

#include "core/base/containers.h"
#include "core/os/descriptor_posix.h"
#include "core/os/files.h"
#include "core/os/signals_posix.h"
#include "core/os/watch/channel.h"
#include "core/os/watch/keeper_posix.h"

namespace triage::os {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<pid_t> keeper_to_tell = 0;
std::atomic<bool> was_interrupted = false;

void ask_keeper_to_send(pid_t keeper, int signal) {
    ::sigqueue(keeper, SIGRTMIN, sigval{.sival_int = signal});
}

/// While it lives, a signal to this process is one to the command.
class SignalForwarding {
public:
    explicit SignalForwarding(pid_t keeper) {
        keeper_to_tell = keeper;
        was_interrupted = false;
        for (std::size_t i = 0; i < forwarded_signals.size(); ++i)
            earlier_.at(i) = std::signal(forwarded_signals.at(i), [](int signal) {
                was_interrupted = was_interrupted || (signal != SIGUSR1 && signal != SIGUSR2);
                ask_keeper_to_send(keeper_to_tell, signal);
            });
    }
    SignalForwarding(const SignalForwarding&) = delete;
    SignalForwarding& operator=(const SignalForwarding&) = delete;
    ~SignalForwarding() {
        for (std::size_t i = 0; i < forwarded_signals.size(); ++i)
            std::signal(forwarded_signals.at(i), earlier_.at(i));
    }

private:
    std::array<void (*)(int), forwarded_signals.size()> earlier_{};
};

/// Not posix_spawn: the command is to inherit every descriptor and every ignored signal that we were given.
pid_t start_keeper(const KeeperOrder& order, int channel) {
    Strings words{order.order.keeper};
    append(words, order.arguments());
    const std::vector<char*> pointers = c_strings(words);
    const pid_t pid = ::fork();
    if (pid == 0) {
        restore_signals();
        ::fcntl(channel, F_SETFD, 0);
        ::execv(pointers.front(), pointers.data());
        ::_exit(127);
    }
    return pid;
}

}  // namespace

bool watch(const WatchOrder& order, const std::function<void(const TraceEvent&)>& listen, const Progress& progress) {
    constexpr auto time_to_stop = std::chrono::milliseconds(600);
    const TemporaryFolder traces;
    auto [channel, keepers_end] = make_pipe();
    const pid_t keeper =
        channel ? start_keeper({order, std::to_string(keepers_end.get()), traces.path()}, keepers_end.get()) : -1;
    if (keeper < 0)
        throw Failure("error.cannot-start",
                      {{"command", order.command.at(0)}, {"cause", std::generic_category().message(errno)}});
    keepers_end.close();
    std::optional<SignalForwarding> forwarding;
    if (order.passage != Passage::nowhere)
        forwarding.emplace(keeper);

    TraceReader reader;
    std::string piece(std::size_t{1} << 16, '\0');
    std::optional<Clock::time_point> stopping_since;
    for (bool more = true; more;) {
        if (progress.cancelled() && !stopping_since) {
            stopping_since = Clock::now();
            ask_keeper_to_send(keeper, SIGTERM);
        } else if (stopping_since && Clock::now() > *stopping_since + time_to_stop) {
            stopping_since = Clock::now();
            ask_keeper_to_send(keeper, SIGKILL);
        }
        if (pollfd source{channel.get(), POLLIN, 0}; ::poll(&source, 1, 50) <= 0)
            continue;
        const ssize_t got = ::read(channel.get(), piece.data(), piece.size());
        more = got > 0 ? reader.take({piece.data(), static_cast<std::size_t>(got)}, listen) : got < 0 && errno == EINTR;
    }
    // The keeper may stay for days, beside a server.
    std::thread([keeper] { ::waitpid(keeper, nullptr, 0); }).detach();
    return stopping_since || (forwarding && was_interrupted);
}

}  // namespace triage::os
