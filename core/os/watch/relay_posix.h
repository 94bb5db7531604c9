#pragma once

#include <future>
#include <thread>

#include "core/os/descriptor_posix.h"
#include "core/os/watch/channel.h"
#include "core/os/watch/terminal_posix.h"

namespace triage::os {

/// One stream that the command writes: each piece goes on to where it was meant for, and to the parent.
class Relay {
public:
    /// Stands in for a pipe or a socket with another. Without a destination, what is written is only read.
    Relay(TraceWriter& writer, int stream, Descriptor destination);
    Relay(TraceWriter& writer, int stream, Descriptor destination, Terminal& terminal);
    /// A named pipe for a library's log, which takes no room however long the run.
    Relay(TraceWriter& writer, TraceKind kind, const std::string& path);
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    /// Waits until the last process that can write has gone.
    ~Relay();

    int writing_end() const { return writing_end_.get(); }
    void start();
    /// Shows what has been written so far, if this is a terminal. A pipe's reader may be stopped.
    void flush_terminal();
    /// The command has ended. Returns when all that has been written so far has been passed on.
    void drain();

private:
    void run();
    /// False when the command has ended.
    bool wait_and_pass(bool command_runs);
    void pass_what_is_left();
    bool pass_piece();
    std::string read_piece();
    void close_both_ends();

    TraceWriter& writer_;
    TraceKind kind_ = TraceKind::output;
    int stream_ = 0;
    Terminal* terminal_ = nullptr;
    Descriptor destination_;
    Descriptor source_;
    Descriptor writing_end_;
    std::string buffer_ = std::string(std::size_t{1} << 16, '\0');
    std::pair<Descriptor, Descriptor> drain_request_ = make_pipe();
    std::promise<void> drained_;
    std::mutex passing_;
    bool over_ = false;
    std::thread thread_;
};

}  // namespace triage::os
