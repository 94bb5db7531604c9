#include "core/os/watch/screen_text.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace triage::os {

std::string ScreenText::take(std::string_view painting, int width) {
    constexpr std::size_t longest_sequence = 64;
    const std::string all = std::exchange(unread_, {}).append(painting);
    for (std::string_view rest = all; !rest.empty();) {
        const std::size_t end = rest.starts_with("\x1b[") ? rest.find_first_not_of("0123456789;?", 2) : 0;
        if ((end == std::string_view::npos || rest == "\x1b") && rest.size() < longest_sequence) {
            unread_ = rest;
            break;
        }
        if (end != 0 && end != std::string_view::npos)
            follow(rest.substr(2, end - 2), rest[end], width);
        else if (!std::exchange(repeats_character_, false) || static_cast<unsigned char>(rest[0]) >= 128)
            text_ += rest[0];
        rest.remove_prefix(end != std::string_view::npos ? end + 1 : 1);
    }
    // The next piece may take a line end back.
    const std::size_t certain = text_.find_last_not_of("\r\n") + 1;
    std::string text = text_.substr(0, certain);
    text_.erase(0, certain);
    return text;
}

std::string ScreenText::finish() {
    return std::exchange(text_, {}) + "\n";
}

void ScreenText::follow(std::string_view numbers, char order, int width) {
    if (order == 'C') {
        text_.append(static_cast<std::size_t>(std::clamp(to_int(numbers), 1, std::max(width, 1))), ' ');
    } else if (order == 'H' && to_int(after(numbers, ";")) == width && text_.ends_with("\r\n")) {
        // To wrap a line on the last row it scrolls, goes back to the last column, and paints that character again.
        text_.resize(text_.size() - 2);
        repeats_character_ = true;
    } else if (order == 'H') {
        text_ += '\n';
    }
}

}  // namespace triage::os
