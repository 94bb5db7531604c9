#include "core/formats/log/log_text.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

/// Quote marks, time stamps, and the tags of journals, ranks, containers and CI.
const RE2& prefix_pattern() {
    static const RE2 pattern(
        R"(\s*(?:>+ ?|[│┃║] ?|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[.,\d]*(?:Z|[+-]\d\d:?\d\d)?\]?:? ?|\[?\d\d:\d\d:\d\d[.,\d]*\]? ?)"
        R"(|[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \S+ \S+: ?|\[ *\d+\.\d+\] ?|\[(?:rank|default)?\d+\]: ?|#\d+ \d+\.\d+ ?|[\w.-]+[-_]\d+ +\| ?)"
        R"(|\([\w ]+ pid=\d+[^)]*\) ?|\[(?:INFO|WARN|WARNING|ERROR|DEBUG|stderr|stdout)\]:? ?|std(?:err|out)(?::| [FP]) ?|\[pod/\S+\] ?|\d{1,4}: |E   ))");
    return pattern;
}

std::string_view without_prefixes(std::string_view line) {
    re2::StringPiece rest(line.data(), line.size());
    for (int count = 0; count < 6 && RE2::Consume(&rest, prefix_pattern());)
        ++count;
    return {rest.data(), rest.size()};
}

/// Undoes what syslog, JSON, HTML, editors and Chinese input methods do to a message.
std::string plain_spelling(std::string_view line) {
    static const std::vector<std::pair<std::string_view, std::string_view>> spellings{
        {"#012", " "},   {"\\n ", " "},   {"\\\"", "\""}, {"\\'", "'"},    {"\\_", "_"},    {"&quot;", "\""},
        {"&#39;", "'"},  {"&#x27;", "'"}, {"&gt;", ">"},  {"&lt;", "<"},   {"&nbsp;", " "}, {"**", ""},
        {"\u00A0", " "}, {"\u3000", " "}, {"\u200B", ""}, {"\uFEFF", ""},  {"：", ": "},    {"，", ", "},
        {"（", "("},     {"）", ")"},     {"。", ". "},   {"‘", "'"},      {"’", "'"},      {"“", "\""},
        {"”", "\""},     {"`", "'"},      {"│", " "},     {"\u2212", "-"}, {"\u2013", "-"}};
    std::string text(line);
    for (const auto& [from, to] : spellings) {
        // In a Windows path a backslash before "_" is a separator.
        if (contains(text, from) && !(from == "\\_" && contains(line, ":\\")))
            text = replace_all(text, from, to);
    }
    return text;
}

}  // namespace

std::string without_escapes(std::string_view line) {
    static const RE2 pattern(
        R"((?:\x1b|\\x1b|\\033|\\u001b|\^\[)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[()]?.?|[\x00-\x08\x0b-\x1a\x1c-\x1f])",
        RE2::Latin1);
    std::string text(line);
    const bool has_control = any_of(line, [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; });
    if (has_control || contains(line, "[0m"))
        RE2::GlobalReplace(&text, pattern, "");
    return text;
}

FlatText::FlatText(const std::vector<LogLine>& lines, std::size_t wrap_width) {
    for (const LogLine& line : lines) {
        starts_.push_back(text_.size());
        const bool cut = wrap_width != 0 && character_count(line.text) == wrap_width;
        for (const char c : plain_spelling(without_prefixes(line.text)) + (cut ? "" : " ")) {
            if (!is_space(c))
                text_ += c;
            else if (!text_.empty() && text_.back() != ' ')
                text_ += ' ';
        }
    }
}

std::size_t FlatText::line_at(std::size_t offset) const {
    return static_cast<std::size_t>(std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin()) - 1;
}

Wrapping guess_wrapping(const std::vector<LogLine>& lines) {
    std::vector<std::size_t> widths;
    widths.reserve(lines.size());
    for (const LogLine& line : lines)
        widths.push_back(character_count(line.text));
    const std::size_t widest = widths.size() < 2 ? 0 : *std::max_element(widths.begin(), widths.end());
    if (widest < 20 || widest > 300)
        return {};
    // Wrapping between words leaves many lines just short of the width; cutting leaves them exactly at it.
    const auto full = std::count(widths.begin(), widths.end() - 1, widest);
    const auto nearly = std::count_if(widths.begin(), widths.end(),
                                      [widest](std::size_t width) { return width + 1 < widest && width + 9 > widest; });
    return {full > 0 ? widest : 0, full > nearly && (full >= 2 || widest % 10 == 0 || widest == 72 || widest == 132)};
}

}  // namespace triage
