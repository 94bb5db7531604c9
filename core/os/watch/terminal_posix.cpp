#include "core/os/watch/terminal_posix.h"

#include <poll.h>
#include <sys/ioctl.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/base/text.h"

namespace triage::os {
namespace {

// EXTPROC, which old headers lack.
constexpr tcflag_t processed_outside = 0200000;
constexpr int own_terminal_flags = O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK;
// The kernel's queue of keys holds 4,096.
constexpr int most_keys_waiting = 2048;

termios mode_of(const Descriptor& terminal) {
    termios mode{};
    ::tcgetattr(terminal.get(), &mode);
    mode.c_lflag &= ~processed_outside;
    return mode;
}

bool is_one_mode(const termios& a, const termios& b) {
    return a.c_iflag == b.c_iflag && a.c_oflag == b.c_oflag && a.c_lflag == b.c_lflag &&
           std::memcmp(a.c_cc, b.c_cc, sizeof a.c_cc) == 0;
}

std::optional<unsigned> device_behind(int descriptor) {
    unsigned device = 0;
    return ::isatty(descriptor) != 0 && ::ioctl(descriptor, TIOCGDEV, &device) == 0 ? std::optional(device)
                                                                                    : std::nullopt;
}

bool has_keys(const Descriptor& terminal) {
    pollfd ready{terminal.get(), POLLIN, 0};
    return ::poll(&ready, 1, 0) > 0 && ready.revents == POLLIN;
}

int keys_waiting(const Descriptor& terminal) {
    int count = 0;
    // The kernel queues keys in the background, and polling waits for that.
    if (has_keys(terminal))
        ::ioctl(terminal.get(), FIONREAD, &count);
    return count;
}

std::string read_keys(const Descriptor& terminal) {
    std::string keys;
    std::array<char, 1024> piece{};
    for (ssize_t got = 0; (got = ::read(terminal.get(), piece.data(), piece.size())) > 0;)
        keys.append(piece.data(), static_cast<std::size_t>(got));
    return keys;
}

}  // namespace

Terminal::Terminal(int real) : controls_(::tcgetpgrp(real) >= 0) {
    // A description of our own can be non-blocking without anybody else's being so.
    const std::string name = controls_ ? "/dev/tty" : "/proc/self/fd/" + std::to_string(real);
    real_ = Descriptor(::open(name.c_str(), own_terminal_flags));
    outside_ = Descriptor(::posix_openpt(own_terminal_flags));
    if (!real_ || !outside_ || ::unlockpt(outside_.get()) != 0)
        return;
    inside_ = Descriptor(::open(::ptsname(outside_.get()), own_terminal_flags));
    is_input_ = controls_ && is_behind(STDIN_FILENO);
    foreground_ = in_foreground();
    found_ = applied_ = mode_of(real_);
    ::tcsetattr(inside_.get(), TCSANOW, &found_);
    follow_size();
}

bool Terminal::in_foreground() const {
    return !controls_ || ::tcgetpgrp(real_.get()) == ::getpgrp();
}

bool Terminal::is_behind(int descriptor) const {
    const auto device = device_behind(descriptor);
    return device && device == device_behind(real_.get());
}

Descriptor Terminal::open_inside() const {
    return Descriptor(::open(::ptsname(outside_.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
}

Descriptor Terminal::outside() const {
    return copy_of(outside_.get());
}

void Terminal::serve(pid_t group, std::function<void(bool)> lend) {
    group_ = group;
    lend_ = std::move(lend);
    if (foreground_)
        return;
    // The command must not start before it is in the background too.
    lend_(false);
    for (int round = 0; round < 1000 && ::tcgetpgrp(outside_.get()) == group_; ++round)
        ::poll(nullptr, 0, 1);
}

void Terminal::follow(bool after_stop) {
    const std::lock_guard lock(mutex_);
    if (!inside_)
        return;
    const bool before = std::exchange(foreground_, in_foreground());
    if (foreground_ && (!before || after_stop))
        take_over_mode();
    follow_size();
    if (foreground_ != before)
        lend_(foreground_);
    if (foreground_)
        follow_mode();
}

void Terminal::follow_size() {
    // Either may have been given a new one.
    for (const auto& [from, to] : {std::pair(real_.get(), inside_.get()), {inside_.get(), real_.get()}}) {
        if (auto size = size_; ::ioctl(from, TIOCGWINSZ, size.data()) == 0 && size != size_) {
            size_ = size;
            ::ioctl(to, TIOCSWINSZ, size.data());
        }
    }
}

/// A job that starts in the background finds the mode of the shell's own line editor.
void Terminal::take_over_mode() {
    const termios real = mode_of(real_);
    if (!is_one_mode(real, applied_) && is_one_mode(mode_of(inside_), found_)) {
        found_ = real;
        ::tcsetattr(inside_.get(), TCSANOW, &found_);
    }
    applied_ = real;
}

bool Terminal::runs_inner_job() const {
    // The session's leader holds the terminal while the job is in the background, and when it has ended.
    const pid_t holder = controls_ ? ::tcgetpgrp(outside_.get()) : 0;
    return holder > 0 && holder != group_ && holder != ::tcgetsid(outside_.get());
}

void Terminal::follow_mode() {
    termios wanted{};
    if (::tcgetattr(inside_.get(), &wanted) != 0)
        return;
    const bool was_processed = (wanted.c_lflag & processed_outside) != 0;
    wanted.c_lflag &= ~processed_outside;
    if (runs_inner_job()) {
        if (was_processed)
            ::tcsetattr(inside_.get(), TCSANOW, &wanted);
        wanted = found_;
        ::cfmakeraw(&wanted);
    }
    if (!is_one_mode(wanted, applied_)) {
        applied_ = wanted;
        ::tcsetattr(real_.get(), TCSANOW, &wanted);
    }
}

bool Terminal::wants_keys(const termios& mode) {
    constexpr auto others_turn = std::chrono::milliseconds(100);
    // Readers of a terminal take turns, so even a read of nothing is refused while another waits.
    char nothing = 0;
    if (!is_one_mode(mode, found_) || (::read(inside_.get(), &nothing, 0) < 0 && errno == EAGAIN))
        return true;
    // A program that waits in select() gives no sign. It gets what no other program on the terminal has taken.
    typed_at_ = typed_at_.value_or(Clock::now());
    return is_input_ && Clock::now() > *typed_at_ + others_turn && is_one_mode(mode_of(real_), applied_);
}

int Terminal::pass_keys() {
    const std::lock_guard lock(mutex_);
    if (!inside_ || !foreground_)
        return -1;
    if (!has_keys(real_)) {
        typed_at_.reset();
        return real_.get();
    }
    // The mode that we gave the real terminal says what it has done to the keys.
    const bool by_lines = (applied_.c_lflag & ICANON) != 0;
    const bool raw = runs_inner_job();
    if (keys_waiting(inside_) > (by_lines ? 0 : most_keys_waiting) || !(raw || wants_keys(mode_of(inside_))))
        return -1;
    std::string keys(by_lines ? 2 * most_keys_waiting : most_keys_waiting / 2, '\0');
    const ssize_t got = ::read(real_.get(), keys.data(), keys.size());
    if (got < 0 || (got == 0 && !by_lines))
        return -1;
    keys = got > 0 ? keys.substr(0, static_cast<std::size_t>(got))
                   : std::string(1, static_cast<char>(applied_.c_cc[VEOF]));
    if (termios mode{}; !raw && ::tcgetattr(inside_.get(), &mode) == 0 && (mode.c_lflag & processed_outside) == 0) {
        mode.c_lflag |= processed_outside;
        ::tcsetattr(inside_.get(), TCSANOW, &mode);
    }
    write_all(outside_.get(), keys);
    return real_.get();
}

bool Terminal::press(int signal) {
    const std::lock_guard lock(mutex_);
    return (signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP) &&
           ::ioctl(outside_.get(), TIOCSIG, signal) == 0;
}

void Terminal::undo_line_ends(std::string& piece) const {
    constexpr tcflag_t adds_returns = OPOST | ONLCR;
    if ((mode_of(real_).c_oflag & adds_returns) == adds_returns)
        piece = replace_all(piece, "\r\n", "\n");
}

void Terminal::release() {
    const std::lock_guard lock(mutex_);
    if (inside_ && controls_ && in_foreground()) {
        group_ = ::tcgetpgrp(outside_.get());
        follow_mode();
        if (std::string typed = read_keys(inside_); !typed.empty())
            give_back(std::move(typed));
    }
    inside_.close();
}

/// Later keys are taken out too, to keep the order. Where the kernel forbids typing (dev.tty.legacy_tiocsti) all are
/// dropped, as commands must not run without the one that was typed before them.
void Terminal::give_back(std::string typed) {
    const termios mode = mode_of(real_);
    termios silent = mode;
    silent.c_lflag &= ~static_cast<tcflag_t>(ECHO | ECHONL | ICANON | ISIG);
    ::tcsetattr(real_.get(), TCSANOW, &silent);
    typed += read_keys(real_);
    silent.c_lflag |= mode.c_lflag & ICANON;
    ::tcsetattr(real_.get(), TCSANOW, &silent);
    for (const char key : typed)
        ::ioctl(real_.get(), TIOCSTI, &key);
    ::tcsetattr(real_.get(), TCSANOW, &mode);
}

void Terminal::hang_up() {
    const std::lock_guard lock(mutex_);
    inside_.close();
    outside_.close();
}

}  // namespace triage::os
