#pragma once

#include <future>
#include <thread>

#include "core/os/watch/channel.h"

namespace triage::os {

/// Reads back what the command writes to a file, as `tail -f` would. The command has the file itself, so it can seek
/// in it, and a full disk is its own to meet.
class FileTail {
public:
    struct File {
        std::function<std::uint64_t()> end;  ///< Of what has been written.
        /// Fills the start of the buffer from an offset, and returns how much of it.
        std::function<std::size_t(std::uint64_t, std::string&)> read;
    };

    /// What lies before `start` is from earlier.
    FileTail(TraceWriter& writer, int stream, File file, std::uint64_t start)
        : writer_(writer), stream_(stream), file_(std::move(file)), position_(start) {}
    FileTail(const FileTail&) = delete;
    FileTail& operator=(const FileTail&) = delete;
    ~FileTail() { drain(); }

    void start();
    /// Reads the rest, and stops.
    void drain();

private:
    void catch_up();

    TraceWriter& writer_;
    int stream_;
    File file_;
    std::uint64_t position_;
    std::promise<void> ended_;
    std::thread thread_;
};

}  // namespace triage::os
