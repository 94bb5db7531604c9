#pragma once

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/progress.h"

namespace triage {

/// A file whose reads throw Cancelled once the job is. Any loop of a reader that reads as it goes then hears a cancel.
class WatchedSource final : public ByteSource {
public:
    WatchedSource(const ByteSource& file, const Progress& progress) : file_(file), progress_(progress) {}

    std::uint64_t size() const override { return file_.size(); }

    std::size_t read_into(std::uint64_t offset, char* out, std::size_t length) const override {
        constexpr std::size_t largest_piece = std::size_t{4} << 20;
        for (std::size_t done = 0;;) {
            progress_.throw_if_cancelled();
            const std::size_t wanted = std::min(length - done, largest_piece);
            const std::size_t got = file_.read_into(offset + done, out + done, wanted);
            done += got;
            if (done == length || got < wanted)
                return done;
        }
    }

private:
    const ByteSource& file_;
    const Progress& progress_;
};

}  // namespace triage
