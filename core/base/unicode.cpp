#include "core/base/unicode.h"

#include <array>

#include "core/base/text.h"

namespace triage {
namespace {

bool is_continuation(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

bool is_surrogate(char32_t c) {
    return c >= 0xD800 && c <= 0xDFFF;
}

bool is_wide(char32_t c) {
    return (c >= 0x2E80 && c <= 0xA4CF) || (c >= 0xAC00 && c <= 0xD7A3) || (c >= 0xF900 && c <= 0xFAFF) ||
           (c >= 0xFF00 && c <= 0xFF60) || c >= 0x1F300;
}

bool steers_display(char32_t c) {
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

char32_t take_character(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    std::size_t length = 1;
    char32_t character = lead < 0x80 ? lead : replacement_character;
    if (lead >= 0xC2 && lead <= 0xF4) {
        const std::size_t wanted = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
        char32_t value = lead & (0x7FU >> wanted);
        std::size_t taken = 1;
        for (; taken < wanted && taken < text.size() && is_continuation(text[taken]); ++taken)
            value = value << 6 | (static_cast<unsigned char>(text[taken]) & 0x3FU);
        constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
        if (taken == wanted && value >= smallest.at(wanted) && value <= 0x10FFFF && !is_surrogate(value)) {
            character = value;
            length = wanted;
        }
    }
    text.remove_prefix(length);
    return character;
}

void append_utf8(std::string& out, char32_t character) {
    if (character < 0x80) {
        out += static_cast<char>(character);
        return;
    }
    const int extra = 1 + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
    out += static_cast<char>(0xFF80U >> extra | character >> (6 * extra));
    for (int i = extra - 1; i >= 0; --i)
        out += static_cast<char>(0x80 | (character >> (6 * i) & 0x3F));
}

std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
    const auto unit = [&](std::size_t at) {
        const char32_t first = static_cast<unsigned char>(bytes[at]);
        const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
        return big_endian ? first << 8 | second : second << 8 | first;
    };
    std::string out;
    out.reserve(bytes.size() / 2);
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t character = unit(at);
        if ((character & 0xFC00) == 0xD800 && at + 3 < bytes.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
            at += 2;
            character = 0x10000 + ((character & 0x3FF) << 10 | (unit(at) & 0x3FF));
        }
        append_utf8(out, is_surrogate(character) ? replacement_character : character);
    }
    return out;
}

std::size_t character_count(std::string_view text) {
    std::size_t count = 0;
    for (const char byte : text)
        count += is_continuation(byte) ? 0U : 1U;
    return count;
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty())
        width += is_wide(take_character(text)) ? 2U : 1U;
    return width;
}

std::string_view utf8_prefix(std::string_view text, std::size_t bytes) {
    for (int step = 0; step < 3 && bytes > 0 && bytes < text.size() && is_continuation(text[bytes]); ++step)
        --bytes;
    return text.substr(0, bytes);
}

std::string printable(std::string_view text) {
    std::string out;
    out.reserve(text.size());
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text.front());
        const std::size_t size_before = text.size();
        const char32_t character = take_character(text);
        const bool one_byte = size_before - text.size() == 1;
        if (character == '\t')
            out += ' ';
        else if (one_byte && (character == replacement_character || steers_display(character)))
            out += "\\x" + hex(lead, 2);
        else if (steers_display(character))
            out += "\\u" + hex(character, 4);
        else
            append_utf8(out, character);
    }
    return out;
}

}  // namespace triage
