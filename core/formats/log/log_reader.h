#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/encoding.h"
#include "core/model/log.h"

namespace triage {

inline constexpr std::uint64_t largest_log = 2ULL << 30;

/// Finds the errors and facts in a log of any size, in constant memory.
/// Of a long log it keeps both ends, and between them the lines that match a pattern.
class LogReader {
public:
    /// `name` is for error messages.
    explicit LogReader(std::string name) : name_(std::move(name)) {}

    /// Both throw Failure for input that is empty, binary or too large.
    void feed(std::string_view bytes);
    Log finish();

private:
    void take_text(std::string_view text);
    void take_line(std::string_view text);
    void sift(LogLine line);

    std::string name_;
    TextDecoder decoder_;
    std::uint64_t size_ = 0;
    std::string unfinished_;
    bool after_return_ = false;
    int line_number_ = 1;

    std::vector<LogLine> kept_;
    std::vector<int> repeats_;  ///< Beside kept_: how many lines each stands for.
    std::size_t kept_bytes_ = 0;
    std::deque<LogLine> recent_;
    std::size_t recent_bytes_ = 0;
    int lines_to_follow_ = 0;
    std::unordered_map<std::size_t, std::size_t> kept_by_shape_;
};

}  // namespace triage
