#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace triage {

using Strings = std::vector<std::string>;

inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline bool is_alphanumeric(char c) {
    return is_digit(c) || is_letter(c);
}
inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}
inline char lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
bool contains_ignoring_case(std::string_view text, std::string_view part);
std::string_view trim(std::string_view text);
/// The text before the first `mark`, or all of it.
std::string_view before(std::string_view text, std::string_view mark);
/// The text after the first `mark`, or nothing.
std::string_view after(std::string_view text, std::string_view mark);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Splits at any of `separators` and keeps empty items.
Strings split(std::string_view text, std::string_view separators);
/// Splits, trims and drops empty items.
Strings words(std::string_view text, std::string_view separators = " \t\r\n");
std::string join(const Strings& items, std::string_view separator);

/// Whole-text match in which `*` stands for any run of characters.
bool glob_match(std::string_view pattern, std::string_view text);
bool glob_match_any(const Strings& patterns, std::string_view text);

/// A whole decimal or 0x-prefixed number.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// Zero for anything that is not a number that fits.
int to_int(std::string_view text);

std::string hex(std::uint64_t value, int digits = 1);
std::string decimal(double value, int places);
/// "65,536".
std::string grouped(std::int64_t value);
/// "79.2 GiB".
std::string binary_size(std::int64_t bytes);
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace triage
