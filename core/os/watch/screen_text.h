#pragma once

#include <string>
#include <string_view>

namespace triage::os {

/// A pseudo console sends how to paint its screen, and not what the program wrote. This makes lines of that again.
class ScreenText {
public:
    /// The text that is now certain.
    std::string take(std::string_view painting, int width);
    std::string finish();

private:
    void follow(std::string_view numbers, char order, int width);

    std::string unread_;  ///< A sequence that is not whole yet.
    std::string text_;
    bool repeats_character_ = false;
};

}  // namespace triage::os
