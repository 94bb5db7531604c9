#include "core/os/watch/file_tail.h"

namespace triage::os {

void FileTail::start() {
    thread_ = std::thread([this, ended = ended_.get_future()] {
        while (ended.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout)
            catch_up();
        catch_up();
    });
}

void FileTail::drain() {
    if (!thread_.joinable())
        return;
    ended_.set_value();
    thread_.join();
}

void FileTail::catch_up() {
    constexpr std::uint64_t most_behind = std::uint64_t{32} << 20;
    constexpr std::uint64_t piece_size = std::uint64_t{1} << 16;
    const std::uint64_t end = file_.end();
    // It was emptied, as by "> /dev/stderr" in a script.
    if (end < position_)
        position_ = 0;
    if (end - position_ > most_behind) {
        position_ = end - most_behind;
        writer_.send(TraceKind::unseen, 0, 0, "output");
    }
    for (std::string piece; position_ < end; position_ += piece.size()) {
        piece.resize(static_cast<std::size_t>(std::min(end - position_, piece_size)));
        piece.resize(file_.read(position_, piece));
        if (piece.empty())
            return;
        writer_.send(TraceKind::output, 0, stream_, piece);
    }
}

}  // namespace triage::os
