#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace triage {

inline constexpr char32_t replacement_character = 0xFFFD;

/// Removes one UTF-8 character from non-empty text. A bad byte gives the replacement character.
char32_t take_character(std::string_view& text);
void append_utf8(std::string& out, char32_t character);
/// From UTF-16 as Windows keeps it.
std::string utf16_to_utf8(std::string_view bytes);
inline bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}
std::size_t character_count(std::string_view text);
/// Terminal columns; Chinese characters take two.
std::size_t display_width(std::string_view text);
/// At most `bytes` bytes, cut between characters.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);
/// Spells out control characters, direction overrides and bad bytes, so that text cannot steer what shows it.
std::string printable(std::string_view text);

}  // namespace triage
