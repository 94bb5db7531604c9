#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/formats/log/log_text.h"

// Healthy programs print the words of errors all the time: in a test's name, in a tip, before a retry. The words around
// an error tell which it is, and the last lines tell how the run ended. The forms are in resources/logs/context.toml.

namespace re2 {
class RE2;
}

namespace triage {

class LogTones {
public:
    LogTones(const std::vector<LogLine>& lines, const FlatText& flat) : lines_(lines), flat_(flat) {}

    /// Of the words at this place in a line's flat text.
    Tone tone_at(std::size_t line, std::size_t column, std::size_t length);

private:
    const std::vector<LogLine>& lines_;
    const FlatText& flat_;
    std::vector<std::pair<Tone, std::shared_ptr<const re2::RE2>>> forms_;
    bool compiled_ = false;
};

/// Sets `success` from the end of a log whose errors and failures are found. `flat` is that of its excerpt.
void find_success(Log& log, const FlatText& flat);

}  // namespace triage
