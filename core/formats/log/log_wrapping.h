#pragma once

#include <vector>

#include "core/model/log.h"

// Text that is copied from a console has a line break wherever the window ended, mostly inside a word. Such lines all
// have one width. Nothing marks them, so a log is read both ways, and the likelier reading is asked first.

namespace triage {

struct Wrapping {
    std::size_t width = 0;  ///< Zero if no terminal can have cut these lines.
    bool likely = false;
};

Wrapping guess_wrapping(const std::vector<LogLine>& lines);

/// Joins each line that fills the width to the next. The result has the number of its first part.
std::vector<LogLine> unwrapped(const std::vector<LogLine>& lines, std::size_t width);

}  // namespace triage
