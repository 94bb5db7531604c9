#include "core/os/watch/relay_posix.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace triage::os {
namespace {

constexpr std::size_t piece_size = std::size_t{1} << 16;
// F_SETPIPE_SZ, which old headers lack.
constexpr int set_pipe_size = 1031;

/// Whoever shares the descriptor may have made it non-blocking.
bool write_patiently(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (pollfd ready{descriptor, POLLOUT, 0}; written < 0 && errno == EAGAIN)
            ::poll(&ready, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
    }
    return true;
}

}  // namespace

Relay::Relay(TraceWriter& writer, int stream, std::vector<int> destinations)
    : writer_(writer), kind_(TraceKind::output), stream_(stream), destinations_(std::move(destinations)) {
    termios mode{};
    if (!destinations_.empty() && ::tcgetattr(destinations_.front(), &mode) == 0) {
        source_ = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
        if (source_ && ::unlockpt(source_.get()) == 0)
            writing_end_ = Descriptor(::open(::ptsname(source_.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    }
    if (!writing_end_) {
        std::tie(source_, writing_end_) = make_pipe();
        return;
    }
    // The real terminal turns line ends into what it needs, and that must happen once only.
    mode.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    ::tcsetattr(writing_end_.get(), TCSANOW, &mode);
    mode_ = mode;
    follow_terminal_size();
}

Relay::Relay(TraceWriter& writer, TraceKind kind, const std::string& path) : writer_(writer), kind_(kind) {
    ::mkfifo(path.c_str(), 0600);
    source_ = Descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    // A burst of lines must not hold the program up while we pause.
    ::fcntl(source_.get(), set_pipe_size, 1 << 20);
    // Without a writer of our own, the pipe would read as ended between one process and the next.
    writing_end_ = Descriptor(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

Relay::~Relay() {
    if (thread_.joinable())
        thread_.join();
}

void Relay::start() {
    if (kind_ == TraceKind::output)
        writing_end_.close();
    thread_ = std::thread([this] { run(); });
}

void Relay::drain() {
    writing_end_.close();
    drain_request_.second.close();
    drained_.get_future().wait();
}

bool Relay::follow_terminal_size() const {
    winsize real{};
    winsize ours{};
    if (destinations_.empty() || ::ioctl(destinations_.front(), TIOCGWINSZ, &real) != 0 ||
        ::ioctl(source_.get(), TIOCGWINSZ, &ours) != 0 || std::memcmp(&real, &ours, sizeof real) == 0)
        return false;
    return ::ioctl(source_.get(), TIOCSWINSZ, &real) == 0;
}

/// Keys are read from the real terminal, but curses sets their mode on the one that it writes to.
void Relay::follow_terminal_mode() {
    termios wanted{};
    termios real{};
    if (!mode_ || ::tcgetattr(source_.get(), &wanted) != 0 ||
        (wanted.c_lflag == mode_->c_lflag && wanted.c_iflag == mode_->c_iflag) ||
        ::tcgetattr(destinations_.front(), &real) != 0)
        return;
    mode_ = wanted;
    wanted.c_oflag = real.c_oflag;
    ::tcsetattr(destinations_.front(), TCSANOW, &wanted);
}

bool Relay::pass_piece(std::string& buffer, int wait_milliseconds) {
    if (pollfd ready{source_.get(), POLLIN, 0}; over_ || ::poll(&ready, 1, wait_milliseconds) <= 0)
        return false;
    const ssize_t got = ::read(source_.get(), buffer.data(), buffer.size());
    const std::string_view piece(buffer.data(), got > 0 ? static_cast<std::size_t>(got) : 0);
    // A terminal's end is an error, not an empty read.
    over_ = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    follow_terminal_mode();
    if (!destinations_.empty() && !write_patiently(destinations_.front(), piece))
        over_ = true;
    if (!piece.empty())
        writer_.send(kind_, 0, stream_, piece);
    if (over_) {
        // The command is to find its reader gone, and our own reader is not to wait for us.
        source_.close();
        for (const int destination : destinations_)
            ::close(destination);
    }
    return !piece.empty();
}

void Relay::run() {
    // A pipe holds a megabyte at most; more than that comes from something that the command left running.
    constexpr int most_pieces_left = 256;
    // cuDNN logs a few lines for each training step, and waking us for every one would slow the program.
    constexpr int pause_for_logs = 25;
    std::string buffer(piece_size, '\0');
    for (std::array<pollfd, 2> ready{}; ready[1].revents == 0;) {
        ready = {pollfd{source_.get(), POLLIN, 0}, pollfd{drain_request_.first.get(), POLLIN, 0}};
        ::poll(ready.data(), ready.size(), -1);
        int waiting = 0;
        ::ioctl(source_.get(), FIONREAD, &waiting);
        pass_piece(buffer, 0);
        if (kind_ != TraceKind::output && waiting < static_cast<int>(piece_size / 2))
            ::poll(&ready[1], 1, pause_for_logs);
    }
    for (int count = 0; count < most_pieces_left && pass_piece(buffer, 0);)
        ++count;
    drained_.set_value();
    while (!over_ && source_)
        pass_piece(buffer, -1);
}

}  // namespace triage::os
