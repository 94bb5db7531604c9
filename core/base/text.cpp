#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <limits>
#include <numeric>

namespace triage {

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        c = lower(c);
    return result;
}

std::string upper(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return lower(x) == lower(y); });
}

bool contains_ignoring_case(std::string_view text, std::string_view part) {
    const auto same = [](char x, char y) { return lower(x) == lower(y); };
    return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_space(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string_view before(std::string_view text, std::string_view mark) {
    return text.substr(0, text.find(mark));
}

std::string_view after(std::string_view text, std::string_view mark) {
    const std::size_t at = text.find(mark);
    return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

Strings split(std::string_view text, std::string_view separators) {
    Strings items;
    // find_first_of costs a call for each character.
    const auto next = [&] {
        return separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
    };
    for (std::size_t at = 0; (at = next()) != std::string_view::npos;) {
        items.emplace_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    items.emplace_back(text);
    return items;
}

Strings words(std::string_view text, std::string_view separators) {
    Strings items;
    std::bitset<256> is_separator;
    for (const char c : separators)
        is_separator[static_cast<unsigned char>(c)] = true;
    for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
        while (end < text.size() && !is_separator[static_cast<unsigned char>(text[end])])
            ++end;
        if (const std::string_view word = trim(text.substr(start, end - start)); !word.empty())
            items.emplace_back(word);
    }
    return items;
}

std::string join(const Strings& items, std::string_view separator) {
    std::string result;
    for (const std::string& item : items) {
        if (&item != items.data())
            result += separator;
        result += item;
    }
    return result;
}

bool glob_match(std::string_view pattern, std::string_view text) {
    if (!pattern.empty() && pattern.front() != '*' && !text.starts_with(pattern.front()))
        return false;
    const std::size_t star = pattern.find('*');
    if (star == std::string_view::npos)
        return pattern == text;
    if (!text.starts_with(pattern.substr(0, star)))
        return false;
    text.remove_prefix(star);
    pattern.remove_prefix(star + 1);
    while (contains(pattern, "*")) {
        const std::string_view middle = before(pattern, "*");
        if (!contains(text, middle))
            return false;
        text = after(text, middle);
        pattern.remove_prefix(middle.size() + 1);
    }
    return text.ends_with(pattern);
}

bool glob_match_any(const Strings& patterns, std::string_view text) {
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](const auto& pattern) { return glob_match(pattern, text); });
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    if (is_hex)
        text.remove_prefix(2);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, is_hex ? 16 : 10);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

int to_int(std::string_view text) {
    const std::int64_t value = parse_integer(trim(text)).value_or(0);
    const bool fits = value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max();
    return fits ? static_cast<int>(value) : 0;
}

std::string hex(std::uint64_t value, int digits) {
    return fmt::format("{:0{}x}", value, digits);
}

std::string decimal(double value, int places) {
    return fmt::format("{:.{}f}", value, places);
}

std::string grouped(std::int64_t value) {
    std::string digits = std::to_string(value);
    const std::size_t sign = value < 0 ? 1 : 0;
    for (std::size_t at = digits.size(); at > 3 + sign;)
        digits.insert(at -= 3, ",");
    return digits;
}

std::string binary_size(std::int64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < units.size(); ++unit)
        amount /= 1024;
    return replace_all(fmt::format("{:.1f} {}", amount, units.at(unit)), ".0 ", " ");
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace triage
