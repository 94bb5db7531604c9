#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/log.h"

namespace triage {

/// Removes colour codes, cursor movement and other control characters.
std::string without_escapes(std::string_view line);

/// Lines joined into one, without their prefixes, so that a message reads the same however it was wrapped or quoted.
class FlatText {
public:
    /// Lines of exactly `wrap_width` characters are taken to be cut in mid-word.
    FlatText(const std::vector<LogLine>& lines, std::size_t wrap_width);

    const std::string& text() const { return text_; }
    /// Index of the line that an offset lies in.
    std::size_t line_at(std::size_t offset) const;
    std::size_t start_of(std::size_t line) const { return starts_[line]; }

private:
    std::string text_;
    std::vector<std::size_t> starts_;
};

struct Wrapping {
    std::size_t width = 0;  ///< Zero if no terminal can have cut these lines.
    bool likely = false;
};

Wrapping guess_wrapping(const std::vector<LogLine>& lines);

}  // namespace triage
