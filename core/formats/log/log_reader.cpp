#include "core/formats/log/log_reader.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/formats/log/log_text.h"
#include "core/knowledge/log_patterns.h"

namespace triage {
namespace {

constexpr std::size_t bytes_kept_at_each_end = 96 << 10;
constexpr std::size_t most_kept_facts_bytes = 256 << 10;
constexpr std::size_t most_kept_bytes = 512 << 10;
constexpr std::size_t most_variants = 8;

RE2::Options pattern_options() {
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);
    options.set_case_sensitive(false);
    options.set_log_errors(false);
    options.set_max_mem(48 << 20);
    return options;
}

/// All patterns at once, in one pass over the text.
class Sieve {
public:
    Sieve() {
        for (const LogPattern& pattern : log_patterns())
            set_.Add(pattern.expression, nullptr);
        set_.Compile();
    }

    std::vector<int> matches(std::string_view text) const {
        std::vector<int> indices;
        set_.Match({text.data(), text.size()}, &indices);
        return indices;
    }

private:
    RE2::Set set_{pattern_options(), RE2::UNANCHORED};
};

/// Lines that differ only in their numbers have one shape.
std::size_t shape_of(std::string_view line) {
    std::size_t hash = 0;
    for (const char c : line)
        hash = is_digit(c) ? hash : hash * 131 + static_cast<unsigned char>(c);
    return hash;
}

class Matcher {
public:
    Matcher(const std::vector<LogLine>& lines, const std::vector<int>& repeats, std::size_t wrap_width)
        : lines_(lines), repeats_(repeats), flat_(lines, wrap_width) {}

    /// One fact for each different set of values. Words that an earlier error has claimed are no second error.
    std::vector<LogFact> find(const LogPattern& pattern, const RE2& expression) {
        std::vector<LogFact> facts;
        const std::string& text = flat_.text();
        std::vector<re2::StringPiece> groups(static_cast<std::size_t>(expression.NumberOfCapturingGroups()) + 1);
        std::size_t last_line = SIZE_MAX;
        for (std::size_t from = 0;
             from < text.size() && expression.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(),
                                                    static_cast<int>(groups.size()));) {
            const auto begin = static_cast<std::size_t>(groups[0].data() - text.data());
            from = begin + std::max<std::size_t>(groups[0].size(), 1);
            if (!pattern.weight.empty() && !claim(begin, from))
                continue;
            const std::size_t line = flat_.line_at(begin);
            LogFact fact{pattern.name,        values_of(pattern, expression, groups),
                         lines_[line].number, static_cast<int>(begin),
                         repeats_[line],      static_cast<int>(begin - flat_.start_of(line))};
            if (LogFact* same =
                    find_first(facts, [&fact](const LogFact& other) { return other.values == fact.values; }))
                same->count += line != last_line || groups.size() > 1 ? fact.count : 0;
            else if (facts.size() < most_variants)
                facts.push_back(std::move(fact));
            last_line = line;
            if (pattern.weight.empty() && (groups.size() == 1 || facts.size() == most_variants))
                break;
        }
        return facts;
    }

private:
    static Values values_of(const LogPattern& pattern, const RE2& expression,
                            const std::vector<re2::StringPiece>& groups) {
        Values values;
        if (!pattern.weight.empty())
            values["weight"] = pattern.weight;
        for (const auto& [name, index] : expression.NamedCapturingGroups()) {
            const re2::StringPiece group = groups[static_cast<std::size_t>(index)];
            if (!group.empty())
                values[name] = utf8_prefix(trim({group.data(), group.size()}), 1024);
        }
        return values;
    }

    bool claim(std::size_t begin, std::size_t end) {
        const auto next = claimed_.upper_bound(begin);
        if (next != claimed_.end() && next->second < end)
            return false;
        claimed_.emplace(end, begin);
        return true;
    }

    const std::vector<LogLine>& lines_;
    const std::vector<int>& repeats_;
    FlatText flat_;
    std::map<std::size_t, std::size_t> claimed_;  ///< End to beginning.
};

std::vector<LogLine> excerpt_of(std::vector<LogLine> lines, const Log& log) {
    constexpr std::size_t most_lines = 400;
    std::set<int> decisive;
    for (const auto* facts : {&log.errors, &log.facts}) {
        for (const LogFact& fact : *facts)
            decisive.insert(fact.line);
    }
    if (lines.size() > most_lines) {
        std::erase_if(lines, [&decisive](const LogLine& line) {
            const auto near = decisive.lower_bound(line.number - 2);
            return near == decisive.end() || *near > line.number + 2;
        });
    }
    return lines;
}

}  // namespace

LogReader::LogReader(const std::string& name, const std::string& encoding)
    : name_(name), lines_(name, encoding, [this](int number, std::string_view text) { take_line(number, text); }) {}

void LogReader::take_line(int number, std::string_view text) {
    if (trim(text).empty())
        return;
    recent_bytes_ += recent_.emplace_back(LogLine{number, without_escapes(text)}).text.size() + 1;
    for (; recent_bytes_ > bytes_kept_at_each_end; recent_.pop_front()) {
        recent_bytes_ -= recent_.front().text.size() + 1;
        sift(std::move(recent_.front()));
    }
}

void LogReader::sift(LogLine line) {
    if (kept_bytes_ >= bytes_kept_at_each_end) {
        static const Sieve sieve;
        const std::vector<int> matches = sieve.matches(line.text);
        const bool is_error =
            any_of(matches, [](int index) { return !log_patterns()[static_cast<std::size_t>(index)].weight.empty(); });
        const bool follows_error = std::exchange(lines_to_follow_, std::max(lines_to_follow_ - 1, 0)) > 0;
        if ((matches.empty() && !follows_error) || kept_bytes_ > (is_error ? most_kept_bytes : most_kept_facts_bytes))
            return;
        if (const auto [first, is_new] = kept_by_shape_.try_emplace(shape_of(line.text), kept_.size()); !is_new) {
            ++repeats_[first->second];
            return;
        }
        lines_to_follow_ = is_error ? 2 : lines_to_follow_;
    }
    kept_bytes_ += line.text.size() + 1;
    kept_.push_back(std::move(line));
    repeats_.push_back(1);
}

Log LogReader::finish() {
    lines_.finish();
    kept_.insert(kept_.end(), recent_.begin(), recent_.end());
    repeats_.resize(kept_.size(), 1);
    if (kept_.empty())
        throw Failure("error.log-empty", {{"path", name_}});
    if (looks_binary(kept_.front().text) && kept_.front().text.size() > 16)
        throw Failure("error.log-binary", {{"path", name_}});

    // The likelier reading is asked first, and the other only for what that one lacks.
    const Wrapping wrapping = guess_wrapping(kept_);
    Matcher likelier(kept_, repeats_, wrapping.likely ? wrapping.width : 0);
    Matcher other(kept_, repeats_, wrapping.likely ? 0 : wrapping.width);
    Log log{.line_count = kept_.back().number, .encoding = lines_.guessed_encoding()};
    for (const LogPattern& pattern : log_patterns()) {
        const RE2 expression(pattern.expression, pattern_options());
        std::vector<LogFact> found = likelier.find(pattern, expression);
        std::vector<LogFact> otherwise = wrapping.width != 0 ? other.find(pattern, expression) : std::vector<LogFact>();
        std::erase_if(otherwise, [&](const LogFact& fact) {
            return !pattern.weight.empty() &&
                   any_of(log.errors, [&fact](const LogFact& error) { return error.line == fact.line; });
        });
        append(pattern.weight.empty() ? log.facts : log.errors, std::move(found.empty() ? otherwise : found));
    }
    std::stable_sort(log.errors.begin(), log.errors.end(),
                     [](const LogFact& a, const LogFact& b) { return a.order < b.order; });
    log.excerpt = excerpt_of(std::move(kept_), log);
    return log;
}

}  // namespace triage
