#pragma once

#include <termios.h>

#include <future>
#include <thread>
#include <vector>

#include "core/os/descriptor_posix.h"
#include "core/os/watch/channel.h"

namespace triage::os {

/// One stream that the command writes: each piece goes on to where it was meant for, and to the parent.
class Relay {
public:
    /// Stands in for some of our own descriptors, all one file: as a terminal if that is one, else as a pipe.
    Relay(TraceWriter& writer, int stream, std::vector<int> destinations);
    /// A named pipe for a library's log, which takes no room however long the run.
    Relay(TraceWriter& writer, TraceKind kind, const std::string& path);
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    /// Waits until the last process that can write has gone.
    ~Relay();

    int writing_end() const { return writing_end_.get(); }
    void start();
    /// Returns when all that has been written so far has been passed on.
    void drain();
    /// True if the terminal's size had changed.
    bool follow_terminal_size() const;

private:
    void run();
    bool pass_piece(std::string& buffer, int wait_milliseconds);
    void follow_terminal_mode();

    TraceWriter& writer_;
    TraceKind kind_;
    int stream_ = 0;
    std::vector<int> destinations_;
    Descriptor source_;
    Descriptor writing_end_;
    std::optional<termios> mode_;  ///< As last seen, if the source is a terminal.
    std::pair<Descriptor, Descriptor> drain_request_ = make_pipe();
    std::promise<void> drained_;
    bool over_ = false;
    std::thread thread_;
};

}  // namespace triage::os
