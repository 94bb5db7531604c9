#include "core/os/watch/relay_posix.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>

namespace triage::os {
namespace {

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

Relay::Relay(TraceWriter& writer, int stream, Descriptor destination)
    : writer_(writer), stream_(stream), destination_(std::move(destination)) {
    struct stat real {};
    if (std::array<int, 2> ends{}; ::fstat(destination_.get(), &real) == 0 && S_ISSOCK(real.st_mode) &&
                                   ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
        source_ = Descriptor(ends[0]);
        writing_end_ = Descriptor(ends[1]);
    } else {
        std::tie(source_, writing_end_) = make_pipe();
    }
    ::fcntl(source_.get(), F_SETFL, O_NONBLOCK);
    if (destination_)
        ::fcntl(writing_end_.get(), F_SETFL, ::fcntl(destination_.get(), F_GETFL));
}

Relay::Relay(TraceWriter& writer, int stream, Descriptor destination, Terminal& terminal)
    : writer_(writer),
      stream_(stream),
      terminal_(&terminal),
      destination_(std::move(destination)),
      source_(terminal.outside()),
      writing_end_(terminal.open_inside()) {}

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

void Relay::flush_terminal() {
    if (terminal_ != nullptr) {
        pass_what_is_left();
        terminal_->follow();
    }
}

void Relay::drain() {
    writing_end_.close();
    drain_request_.second.close();
    drained_.get_future().wait();
}

std::string Relay::read_piece() {
    const ssize_t got = ::read(source_.get(), buffer_.data(), buffer_.size());
    // A terminal's end is an error, not an empty read.
    over_ = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    return buffer_.substr(0, got > 0 ? static_cast<std::size_t>(got) : 0);
}

bool Relay::pass_piece() {
    const std::lock_guard lock(passing_);
    std::string piece = over_ ? std::string() : read_piece();
    if (piece.empty())
        return false;
    if (terminal_ != nullptr) {
        // A read may end between the two halves of a line end.
        for (int more = 0; more < 8 && piece.ends_with('\r'); ++more) {
            const std::string rest = read_piece();
            if (rest.empty())
                break;
            piece += rest;
        }
        // A prompt for a password must not show before the echo is off.
        terminal_->follow();
        terminal_->undo_line_ends(piece);
    }
    if (destination_ && !write_patiently(destination_.get(), piece))
        over_ = true;
    writer_.send(kind_, 0, stream_, piece);
    return true;
}

void Relay::pass_what_is_left() {
    // A pipe holds a megabyte at most; more than that comes from something that the command left running.
    constexpr int most_pieces_left = 256;
    for (int count = 0; count < most_pieces_left && pass_piece();)
        ++count;
}

/// The command is to find its reader gone, and our own reader is not to wait for us.
void Relay::close_both_ends() {
    source_.close();
    destination_.close();
    if (terminal_ != nullptr)
        terminal_->hang_up();
}

bool Relay::wait_and_pass(bool command_runs) {
    // cuDNN logs a few lines for each training step, and waking us for every one would slow the program.
    constexpr int pause_for_logs = 25;
    // Nothing tells of a change of mode or of foreground.
    constexpr int look_at_terminal = 10;
    const bool serves_terminal = terminal_ != nullptr && command_runs && source_;
    std::array ready{pollfd{source_.get(), POLLIN, 0}, pollfd{destination_.get(), 0, 0},
                     pollfd{command_runs ? drain_request_.first.get() : -1, POLLIN, 0},
                     pollfd{serves_terminal ? terminal_->pass_keys() : -1, POLLIN, 0}};
    ::poll(ready.data(), ready.size(), serves_terminal ? look_at_terminal : -1);
    int waiting = 0;
    if (kind_ != TraceKind::output)
        ::ioctl(source_.get(), FIONREAD, &waiting);
    if ((ready[0].revents == 0 || !pass_piece()) && serves_terminal)
        terminal_->follow();
    if (kind_ != TraceKind::output && command_runs && waiting < static_cast<int>(buffer_.size() / 2))
        ::poll(&ready[2], 1, pause_for_logs);
    const std::lock_guard lock(passing_);
    over_ = over_ || ready[1].revents != 0;
    if (over_)
        close_both_ends();
    return ready[2].revents == 0;
}

void Relay::run() {
    while (wait_and_pass(true)) {
    }
    pass_what_is_left();
    if (terminal_ != nullptr)
        terminal_->release();
    if (over_)
        close_both_ends();
    drained_.set_value();
    while (source_)
        wait_and_pass(false);
}

}  // namespace triage::os
