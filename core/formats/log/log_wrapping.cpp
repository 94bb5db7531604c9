#include "core/formats/log/log_wrapping.h"

#include <algorithm>
#include <map>

#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

constexpr std::size_t narrowest_window = 20;
constexpr std::size_t widest_window = 300;

/// PowerShell leaves the last column free.
bool is_usual_width(std::size_t width) {
    return width >= 60 && (width % 10 == 0 || width == 72 || width == 132 || width == 79 || width == 119);
}

/// A console counts a Chinese character as two columns and does not split it; `fold` and editors may count it as one.
std::vector<std::size_t> widths_filled(std::string_view line, std::string_view next) {
    std::vector<std::size_t> widths{character_count(line)};
    add_unique(widths, display_width(line));
    if (display_width(utf8_prefix(next, 3)) == 2 && character_count(utf8_prefix(next, 3)) == 1)
        widths.push_back(display_width(line) + 1);
    return widths;
}

/// Rows of a table, and a line that a loop prints again and again, have one width without having been cut.
bool are_rows(std::string_view line, std::string_view next) {
    constexpr std::size_t opening = 6;
    const auto alike = [](char a, char b) { return a == b || (is_digit(a) && is_digit(b)); };
    const bool is_framed = any_of(std::array{"|", "+", "==", "%]", "│", "╮", "╯"},
                                  [line](const char* frame) { return line.ends_with(frame); });
    return is_framed || (next.size() >= opening && line.front() != ' ' &&
                         std::equal(next.begin(), next.begin() + opening, line.begin(), alike));
}

/// "RuntimeError: ..." or "Loading ...": a line that starts so is no sign of a cut, whatever the width of the one
/// above.
bool opens_message(std::string_view line) {
    return line.size() > 1 && line[0] >= 'A' && line[0] <= 'Z' && line[1] >= 'a' && line[1] <= 'z';
}

bool may_go_on(const std::vector<LogLine>& lines, std::size_t i) {
    return i + 1 < lines.size() && lines[i + 1].number == lines[i].number + 1 &&
           lines[i].text.size() >= narrowest_window;
}

/// The lines that fill one width.
struct Candidate {
    std::size_t first = 0;
    std::size_t last = 0;
    int cuts = 0;
    int rows = 0;
};

}  // namespace

Wrapping guess_wrapping(const std::vector<LogLine>& lines) {
    std::map<std::size_t, Candidate> candidates;
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        widths.push_back(character_count(lines[i].text));
        if (!may_go_on(lines, i) || opens_message(lines[i + 1].text))
            continue;
        for (const std::size_t width : widths_filled(lines[i].text, lines[i + 1].text)) {
            Candidate& candidate = candidates.try_emplace(width, Candidate{i}).first->second;
            candidate.last = i + 1;
            ++(are_rows(lines[i].text, lines[i + 1].text) ? candidate.rows : candidate.cuts);
        }
    }
    Wrapping best;
    int best_score = 0;
    for (const auto& [width, candidate] : candidates) {
        const auto longer = [width = width](std::size_t other) { return other > width; };
        // Prose above or below the pasted part was not cut, but nothing inside it can be longer than the window.
        if (width < narrowest_window || width > widest_window || candidate.cuts == 0 ||
            std::any_of(&widths[candidate.first], &widths[candidate.last] + 1, longer))
            continue;
        const bool is_widest = !any_of(widths, longer);
        // Wrapping between words leaves many lines just short of the width; cutting leaves them exactly at it.
        const auto nearly = std::count_if(widths.begin(), widths.end(), [width = width](std::size_t other) {
            return other + 1 < width && other + 9 > width;
        });
        const int evidence = candidate.cuts + (is_usual_width(width) ? 2 : 0) + (is_widest ? 1 : 0);
        // In a few short lines, two of one width are chance.
        const bool is_enough = evidence >= (width >= 60 ? 3 : 5);
        const bool likely = is_enough && candidate.cuts + candidate.rows > nearly &&
                            (candidate.cuts > candidate.rows || (is_widest && is_usual_width(width)));
        if (const int score = evidence + (likely ? 1000 : 0); evidence >= 2 && score >= best_score) {
            best = {width, likely};
            best_score = score;
        }
    }
    return best;
}

std::vector<LogLine> unwrapped(const std::vector<LogLine>& lines, std::size_t width) {
    std::vector<LogLine> whole;
    bool goes_on = false;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (goes_on)
            whole.back().text += lines[i].text;
        else
            whole.push_back(lines[i]);
        goes_on = may_go_on(lines, i) && has(widths_filled(lines[i].text, lines[i + 1].text), width) &&
                  !are_rows(lines[i].text, lines[i + 1].text);
    }
    return whole;
}

}  // namespace triage
