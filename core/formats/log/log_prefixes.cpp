#include "core/formats/log/log_prefixes.h"

#include <re2/re2.h>

#include <array>
#include <map>
#include <set>

#include "core/base/containers.h"
#include "core/base/text.h"

namespace triage {
namespace {

const RE2& known_prefix() {
    static const RE2 pattern(
        // Quote marks, and the frame that Rich draws around a traceback.
        R"(\s*(?:>+ ?|[│┃║] ?)"
        // Time stamps: after the job and step of `gh run view`, before the host and unit of a journal, and alone.
        R"(|(?:[^\t]+\t){2}\d{4}-\d\d-\d\dT[\d:.]+Z ?)"
        R"(|(?:[A-Z][a-z]{2} +\d+ |\d{4}-\d\d-\d\dT)\d\d:\d\d:\d\d[.\d]*(?:[+-]\d\d:?\d\d)? [\w.-]+ (?:\S+\[\d+\]|kernel): ?)"
        R"(|[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \S+ \S+: ?)"
        R"(|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[.,\d]*(?:Z|[+-]\d\d:?\d\d)?\]?:? ?|\[?\d\d:\d\d:\d\d[.,\d]*\]? ?|\[ *\d+\.\d+\] ?)"
        // Ranks of torchrun, MPI and Slurm; steps of a Docker build; services of Compose; actors of Ray; pods.
        R"(|\[(?:rank|default)?\d+\]: ?|\[\d+,\d+\]<std(?:err|out)>:|\d{1,4}: |#\d+ \d+\.\d+ ?)"
        R"(|(?:[\w.-]+[-_]\d+ |[a-z][\w.-]*  ) *\| ?|\([\w ]+ pid=\d+[^)]*\) ?|\[pod/\S+\] ?)"
        // Levels: in brackets, as Python's logging writes them, and as vLLM does. Streams, and pytest's mark.
        R"(|\[(?:INFO|WARN|WARNING|ERROR|CRITICAL|FATAL|DEBUG|stderr|stdout)\]:? ?|(?:INFO|WARNING|ERROR|DEBUG):root:)"
        R"(|(?:INFO|WARNING|ERROR|DEBUG) \d\d-\d\d \d\d:\d\d:\d\d \[?[\w/.]+:\d+\] ?|std(?:err|out)(?::| [FP]) ?|E   ))");
    return pattern;
}

constexpr std::array<std::string_view, 7> levels{"WARNING", "WARN", "ERROR", "CRITICAL", "FATAL", "INFO", "DEBUG"};

bool is_level(std::string_view word) {
    return any_of(levels, [word](std::string_view level) { return equal_ignoring_case(word, level); });
}

/// As in a time, a drive or an address.
bool colon_binds(std::string_view line, std::size_t at) {
    const std::string_view rest = line.substr(at + 1);
    if (at == 0 || rest.empty())
        return false;
    const bool is_drive = is_letter(line[at - 1]) && (at == 1 || !is_alphanumeric(line[at - 2]));
    return (is_digit(line[at - 1]) && is_digit(rest.front())) || rest.starts_with("//") ||
           (is_drive && (rest.front() == '/' || rest.front() == '\\'));
}

/// glog's "I0302" and "W0302" are the program's own levels, and say how its words are meant.
bool is_glog_line(std::string_view line) {
    return line.size() > 5 && (line[0] == 'I' || line[0] == 'W') && all_of(line.substr(1, 4), is_digit);
}

std::string_view shape_of_token(std::string_view token) {
    if (any_of(token, is_digit))
        return "0";
    return is_level(token) ? "L" : trim(token);
}

/// A place where a prefix may end, and what the line looks like up to there, with numbers and levels made alike.
struct PrefixEnd {
    std::string shape;
    std::size_t length = 0;
};

/// A prefix ends with a sign, or with the space after a time or a level. "CUDA " is none, though lines may share it.
std::vector<PrefixEnd> prefix_ends(std::string_view line, std::size_t longest) {
    if (is_glog_line(line))
        return {};
    std::vector<PrefixEnd> ends;
    std::string shape;
    bool may_end = false;
    for (std::size_t at = 0; at < std::min(line.size(), longest + 1);) {
        std::size_t end = at + 1;
        while (is_alphanumeric(line[at]) && end < line.size() && is_alphanumeric(line[end]))
            ++end;
        const std::string_view token = line.substr(at, end - at);
        const char next = end < line.size() ? line[end] : ' ';
        const bool is_space_token = is_space(token.front());
        const bool is_number = any_of(token, is_digit);
        shape += shape_of_token(token);
        const bool closes = contains("|:])>", token) && !(token == ":" && colon_binds(line, at));
        const bool ends_here =
            closes ? next != ' ' || end == line.size() : is_space_token && (may_end || token == "\t");
        if (ends_here && (is_space_token ? at : end) <= longest && !shape.empty())
            ends.push_back({shape, end});
        may_end = closes || is_level(token) ||
                  (is_number && shape.size() > 4 && shape[shape.size() - 2] != '=' && contains(shape, "0:0")) ||
                  (token == "-" && at > 0 && line[at - 1] == ' ');
        at = end;
    }
    return ends;
}

std::string level_in(std::string_view prefix) {
    const Strings parts = words(prefix, " \t:|[]()<>=-");
    const std::string* level = find_first(parts, is_level);
    return level != nullptr ? upper(*level) : "";
}

}  // namespace

std::string_view without_known_prefixes(std::string_view line) {
    re2::StringPiece rest(line.data(), line.size());
    for (int count = 0; count < 6 && RE2::Consume(&rest, known_prefix());)
        ++count;
    return {rest.data(), rest.size()};
}

std::vector<std::size_t> shared_prefix_lengths(const std::vector<LogLine>& lines, std::size_t longest) {
    constexpr std::size_t most_votes = 200;
    longest = std::min<std::size_t>(longest, 200);
    std::map<std::string, std::size_t> votes;
    std::size_t voters = 0;
    for (std::size_t i = 0; i < lines.size(); i += 1 + lines.size() / most_votes, ++voters) {
        std::set<std::string> shapes;
        for (PrefixEnd& end : prefix_ends(lines[i].text, longest))
            shapes.insert(std::move(end.shape));
        for (const std::string& shape : shapes)
            ++votes[shape];
    }
    // A few lines of prose may stand above. Of the shapes that the most lines have, the longest is the whole prefix.
    const std::pair<const std::string, std::size_t>* best = nullptr;
    for (const auto& vote : votes) {
        if (best == nullptr || std::pair(vote.second, vote.first.size()) > std::pair(best->second, best->first.size()))
            best = &vote;
    }
    if (best == nullptr || best->second < 2 || best->second * 3 < voters * 2)
        return {};
    std::vector<std::size_t> lengths;
    for (const LogLine& line : lines) {
        const std::vector<PrefixEnd> ends = prefix_ends(line.text, longest);
        const PrefixEnd* end = find_first(ends, [best](const PrefixEnd& each) { return each.shape == best->first; });
        lengths.push_back(end != nullptr ? end->length : 0);
    }
    return lengths;
}

std::vector<LogLine> without_shared_prefix(std::vector<LogLine> lines, const std::vector<std::size_t>& lengths) {
    Strings found;
    std::set<std::string> different;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
        found.push_back(level_in(std::string_view(lines[i].text).substr(0, lengths[i])));
        // The last line counts even without the prefix: after warnings, it is what the program printed itself.
        if (lengths[i] > 0 || i + 1 == lengths.size())
            different.insert(found.back());
    }
    for (std::size_t i = 0; i < lengths.size(); ++i)
        lines[i].text.replace(0, lengths[i], different.size() > 1 && !found[i].empty() ? "[" + found[i] + "] " : "");
    std::erase_if(lines, [](const LogLine& line) { return trim(line.text).empty(); });
    return lines;
}

}  // namespace triage
