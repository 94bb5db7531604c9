#include "core/base/encoding.h"

#include <algorithm>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/embedded.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

constexpr std::size_t sample_size = 8192;

/// GB18030 is decoded from our own table, as containers and Wine often have no converter.
struct Gb18030 {
    std::u32string pairs;
    std::vector<std::pair<unsigned, char32_t>> runs;  ///< First four-byte index of a run, and its character.

    Gb18030() {
        for (const Strings& row : embedded_table("gb18030", 2)) {
            if (row[0] == "pairs") {
                for (std::string_view text = row[1]; !text.empty();)
                    pairs += take_character(text);
            } else {
                runs.emplace_back(to_int(row[0]), to_int(row[1]));
            }
        }
    }

    /// Removes one multi-byte character, or returns zero and leaves the text alone.
    char32_t take(std::string_view& text) const {
        const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
        const auto is_lead = [](unsigned value) { return value >= 0x81 && value <= 0xFE; };
        const auto is_figure = [](unsigned value) { return value >= '0' && value <= '9'; };
        if (!is_lead(byte(0)))
            return 0;
        if (is_figure(byte(1)) && is_lead(byte(2)) && is_figure(byte(3))) {
            const unsigned index =
                (((byte(0) - 0x81) * 10 + byte(1) - '0') * 126 + byte(2) - 0x81) * 10 + byte(3) - '0';
            const auto run = std::upper_bound(runs.begin(), runs.end(), std::pair(index, U'\U0010FFFF')) - 1;
            text.remove_prefix(4);
            return std::min<char32_t>(run->second + index - run->first, 0x10FFFF);
        }
        if (byte(1) < 0x40 || byte(1) == 0x7F || byte(1) == 0xFF)
            return 0;
        const char32_t character = pairs.at((byte(0) - 0x81) * 190 + byte(1) - (byte(1) < 0x7F ? 0x40 : 0x41));
        text.remove_prefix(2);
        return character;
    }
};

/// A stray bad byte does not disqualify text that is otherwise UTF-8.
bool is_mostly_utf8(std::string_view bytes) {
    std::size_t good = 0;
    std::size_t bad = 0;
    while (!bytes.empty()) {
        if (static_cast<unsigned char>(bytes.front()) < 0x80) {
            bytes.remove_prefix(1);
            continue;
        }
        const std::size_t size_before = bytes.size();
        take_character(bytes);
        ++(size_before - bytes.size() == 1 ? bad : good);
    }
    return bad * 4 <= good;
}

std::string from_legacy(std::string_view bytes) {
    static const Gb18030 table;
    std::string out;
    while (!bytes.empty()) {
        char32_t character = table.take(bytes);
        if (character == 0) {
            character = static_cast<unsigned char>(bytes.front());
            bytes.remove_prefix(1);
        }
        append_utf8(out, character);
    }
    return out;
}

/// Line by line, since one log often holds the output of programs that disagree on the encoding.
std::string from_bytes(std::string_view bytes) {
    if (std::all_of(bytes.begin(), bytes.end(), [](char byte) { return static_cast<unsigned char>(byte) < 0x80; }))
        return std::string(bytes);
    std::string out;
    while (!bytes.empty()) {
        const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
        if (is_mostly_utf8(line))
            out += line;
        else
            out += from_legacy(line);
        bytes.remove_prefix(line.size());
    }
    return out;
}

std::string from_utf32(std::string_view bytes) {
    const ByteView view(bytes, "UTF-32");
    std::string out;
    for (std::size_t at = 0; at + 4 <= bytes.size(); at += 4)
        append_utf8(out, std::min<char32_t>(view.u32(at), 0x10FFFF));
    return out;
}

/// Bytes below '0' are never part of a longer character in UTF-8 or GB18030.
std::size_t whole_characters(std::string_view bytes) {
    for (std::size_t end = bytes.size(); end > 0 && bytes.size() - end < sample_size; --end) {
        if (static_cast<unsigned char>(bytes[end - 1]) < '0')
            return end;
    }
    return bytes.size() < sample_size ? 0 : bytes.size();
}

}  // namespace

TextDecoder::Units TextDecoder::detect(std::string_view& start) {
    using namespace std::string_view_literals;
    for (const auto& [mark, units] : {std::pair("\xFF\xFE\0\0"sv, Units::utf32_little),
                                      {"\xFF\xFE"sv, Units::utf16_little},
                                      {"\xFE\xFF"sv, Units::utf16_big},
                                      {"\xEF\xBB\xBF"sv, Units::bytes},
                                      {"\x84\x31\x95\x33"sv, Units::bytes}}) {
        if (start.starts_with(mark)) {
            start.remove_prefix(mark.size());
            return units;
        }
    }
    const std::string_view sample = start.substr(0, sample_size);
    std::size_t even_zeros = 0;
    std::size_t odd_zeros = 0;
    for (std::size_t at = 0; at < sample.size(); ++at)
        (at % 2 == 0 ? even_zeros : odd_zeros) += sample[at] == '\0' ? 1U : 0U;
    if (odd_zeros > sample.size() / 16 + even_zeros * 8)
        return Units::utf16_little;
    return even_zeros > sample.size() / 16 + odd_zeros * 8 ? Units::utf16_big : Units::bytes;
}

std::string TextDecoder::decode(std::string_view piece, bool last) {
    if (!units_)
        units_ = detect(piece);
    const std::string bytes = pending_.append(piece);
    std::size_t usable = bytes.size();
    if (!last && units_ == Units::bytes) {
        usable = whole_characters(bytes);
    } else if (!last) {
        usable -= usable % 4;
        const std::size_t high_byte = usable - (units_ == Units::utf16_big ? 2 : 1);
        if (units_ != Units::utf32_little && usable > 0 && (bytes[high_byte] & 0xFC) == 0xD8)
            usable -= 2;
    }
    pending_ = bytes.substr(usable);
    const std::string_view whole = std::string_view(bytes).substr(0, usable);
    if (units_ == Units::bytes)
        return from_bytes(whole);
    return units_ == Units::utf32_little ? from_utf32(whole) : utf16_to_utf8(whole, units_ == Units::utf16_big);
}

std::string decode_text(std::string_view bytes) {
    return TextDecoder().decode(bytes, true);
}

bool looks_binary(std::string_view decoded) {
    std::string_view sample = utf8_prefix(decoded, sample_size);
    std::size_t total = 0;
    std::size_t odd = 0;
    for (; !sample.empty(); ++total) {
        const char32_t c = take_character(sample);
        const bool usual_control = (c >= '\a' && c <= '\r') || c == '\x1b' || c == '\x1a';
        odd += (c < 0x20 && !usual_control) || (c >= 0x7F && c <= 0x9F) ? 1U : 0U;
    }
    return odd * 16 > total;
}

}  // namespace triage
