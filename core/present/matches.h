#pragma once

#include <re2/re2.h>

#include <array>
#include <string>
#include <string_view>

namespace triage {

/// What a pattern of two groups found: the words that lead up to a value, and the value.
struct Match {
    std::string lead;
    std::string value;
    std::string_view left;  ///< The text on either side of the value.
    std::string_view right;
};

/// The unbroken run of characters that a text ends with, such as the start of a path or URL.
inline std::string_view last_word(std::string_view text) {
    text.remove_prefix(text.size() - std::min<std::size_t>(text.size(), 400));
    return text.substr(text.find_last_of(" \t\"'") + 1);
}

/// Replaces the pattern's second group by what `change` makes of the match.
template <class Change>
std::string rewrite_matches(const std::string& text, const RE2& pattern, Change change) {
    std::string out;
    std::size_t done = 0;
    for (std::array<re2::StringPiece, 3> groups;
         pattern.Match(text, done, text.size(), RE2::UNANCHORED, groups.data(), 3);) {
        const auto start = static_cast<std::size_t>(groups[2].data() - text.data());
        const std::size_t end = start + groups[2].size();
        out.append(text, done, start - done);
        out += change(Match{std::string(groups[1]), std::string(groups[2]), std::string_view(text).substr(0, start),
                            std::string_view(text).substr(end)});
        done = end;
    }
    return out.append(text, done);
}

}  // namespace triage
