#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/encoding.h"

namespace triage {

inline constexpr std::uint64_t largest_log = 2ULL << 30;

/// Turns the bytes of a log into numbered lines of UTF-8. A very long line comes in pieces under one number.
/// Of JSON records and notebooks it gives, and counts, the lines that the program printed.
class LogLines {
public:
    using Take = std::function<void(int number, std::string_view text)>;

    /// `name` is for error messages. An empty `encoding` is detected, and an unknown one throws Failure.
    LogLines(std::string name, const std::string& encoding, Take take)
        : name_(std::move(name)), take_line_(std::move(take)), stream_(encoding) {}

    /// Both throw Failure for input that is binary or too large.
    void feed(std::string_view bytes);
    void finish();
    /// From now on nothing is refused.
    void take_anything() { refuses_ = false; }
    bool refuses() const { return refuses_; }
    const std::string& detected_encoding() const { return stream_.detected_encoding(); }

private:
    void take_bytes(std::string_view bytes, bool last);
    void take_text(std::string_view text);
    void end_line();
    void give_line(std::string_view line);

    std::string name_;
    Take take_line_;
    TextStream stream_;
    std::string opening_;  ///< The first of the text, which tells whether it is binary.
    std::uint64_t size_ = 0;
    std::string unfinished_;
    std::string notebook_;  ///< Held until it is whole.
    bool refuses_ = true;
    bool after_return_ = false;
    int line_number_ = 1;
};

}  // namespace triage
