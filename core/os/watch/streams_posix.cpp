#include "core/os/watch/streams_posix.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "core/base/containers.h"

namespace triage::os {
namespace {

struct stat stat_of(int descriptor) {
    struct stat found {};
    ::fstat(descriptor, &found);
    return found;
}

bool is_one_file(int first, int second) {
    const struct stat a = stat_of(first);
    const struct stat b = stat_of(second);
    return a.st_mode != 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool is_device(int descriptor, const char* path) {
    struct stat named {};
    const struct stat open = stat_of(descriptor);
    return S_ISCHR(open.st_mode) && ::stat(path, &named) == 0 && named.st_rdev == open.st_rdev;
}

bool is_writable(int descriptor) {
    const int flags = ::fcntl(descriptor, F_GETFL);
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

bool carries_bytes(int descriptor) {
    int type = 0;
    socklen_t size = sizeof type;
    return S_ISFIFO(stat_of(descriptor).st_mode) ||
           (::getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM);
}

std::uint64_t size_of(int descriptor) {
    return static_cast<std::uint64_t>(stat_of(descriptor).st_size);
}

std::uint64_t next_write(int descriptor) {
    return (::fcntl(descriptor, F_GETFL) & O_APPEND) != 0
               ? size_of(descriptor)
               : static_cast<std::uint64_t>(::lseek(descriptor, 0, SEEK_CUR));
}

bool has_no_room(int descriptor) {
    if (!S_ISREG(stat_of(descriptor).st_mode))
        return is_device(descriptor, "/dev/full");
    struct statvfs disk {};
    rlimit largest{};
    return (::fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0 &&
            (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) == 0) ||
           (::getrlimit(RLIMIT_FSIZE, &largest) == 0 && size_of(descriptor) >= largest.rlim_cur);
}

}  // namespace

Streams::Streams(TraceWriter& writer, OutputRoute output_route, std::vector<int> inherited, const std::string& traces)
    : writer_(writer), inherited_(std::move(inherited)) {
    if (output_route == OutputRoute::nowhere) {
        const int end = relays_.emplace_back(writer_, STDOUT_FILENO, Descriptor()).writing_end();
        stand_ins_ = {{STDOUT_FILENO, end}, {STDERR_FILENO, end}};
    }
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (has(inherited_, stream) && is_writable(stream) && !stand_ins_.contains(stream))
            add(stream);
    }
    relays_.emplace_back(writer_, TraceKind::driver_log, traces + "/driver");
    relays_.emplace_back(writer_, TraceKind::cudnn_log, traces + "/cudnn");
}

void Streams::add(int stream) {
    if (S_ISREG(stat_of(stream).st_mode)) {
        add_file(stream);
    } else if (::isatty(stream) != 0) {
        add_terminal(stream);
    } else if (carries_bytes(stream)) {
        add_pipe(stream);
    } else if (stream == STDERR_FILENO && is_device(stream, "/dev/null")) {
        // Errors that nobody is to see are still what a run is judged by.
        stand_ins_[stream] = relays_.emplace_back(writer_, stream, Descriptor()).writing_end();
    } else {
        handed_over_[stream] = copy_of(stream);
        writer_.send(TraceKind::unseen, 0, 0, "unread-output");
    }
}

void Streams::add_file(int stream) {
    if (stream == STDERR_FILENO && handed_over_.contains(STDOUT_FILENO) && is_one_file(stream, STDOUT_FILENO))
        return;
    const int written = (handed_over_[stream] = copy_of(stream)).get();
    const std::string path = "/proc/self/fd/" + std::to_string(stream);
    const auto readable = std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!*readable)
        return writer_.send(TraceKind::unseen, 0, 0, "unread-output");
    // A file that is written over keeps its old text past the place that the command has reached.
    const auto end = [written, old_size = size_of(stream)] {
        const std::uint64_t size = size_of(written);
        return size != old_size ? size : std::min(size, next_write(written));
    };
    const auto read = [readable](std::uint64_t offset, std::string& piece) {
        const ssize_t got = ::pread(readable->get(), piece.data(), piece.size(), static_cast<off_t>(offset));
        return static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    };
    tails_.emplace_back(writer_, stream, FileTail::File{end, read}, end());
}

void Streams::add_terminal(int stream) {
    Terminal& terminal = terminals_.emplace_back(stream);
    if (!terminal) {
        terminals_.pop_back();
        return writer_.send(TraceKind::unseen, 0, 0, "unread-output");
    }
    const int end = relays_.emplace_back(writer_, stream, copy_of(stream), terminal).writing_end();
    for (const int number : inherited_) {
        if (terminal.is_behind(number) && (terminal.controls() || number != STDIN_FILENO))
            stand_ins_[number] = end;
    }
}

void Streams::add_pipe(int stream) {
    // Its reader has left already, and the command's first write is to tell it so.
    if (pollfd link{stream, 0, 0}; ::poll(&link, 1, 0) > 0)
        return;
    const int end = relays_.emplace_back(writer_, stream, copy_of(stream)).writing_end();
    // One stand-in for all that lead there keeps their lines in order.
    for (const int number : inherited_) {
        if (number != STDIN_FILENO && is_writable(number) && is_one_file(number, stream))
            stand_ins_[number] = end;
    }
}

Terminal* Streams::controlling_terminal() {
    const auto found = std::ranges::find_if(terminals_, &Terminal::controls);
    return found != terminals_.end() ? &*found : nullptr;
}

void Streams::put_in_place() const {
    for (const auto& [number, stand_in] : stand_ins_)
        ::dup2(stand_in, number);
}

void Streams::start() {
    for (Relay& relay : relays_)
        relay.start();
    for (FileTail& tail : tails_)
        tail.start();
}

void Streams::follow_terminals(bool after_stop) {
    for (Terminal& terminal : terminals_)
        terminal.follow(after_stop);
}

void Streams::flush_terminals() {
    for (Relay& relay : relays_)
        relay.flush_terminal();
}

void Streams::drain() {
    tails_.clear();
    for (Relay& relay : relays_)
        relay.drain();
    for (const auto& [stream, file] : std::exchange(handed_over_, {})) {
        if (has_no_room(file.get()))
            writer_.send(TraceKind::unseen, 0, 0, "no-room");
    }
}

}  // namespace triage::os
