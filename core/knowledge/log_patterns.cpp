#include "core/knowledge/log_patterns.h"

#include <toml++/toml.h>

#include <algorithm>

#include "core/base/containers.h"
#include "core/base/embedded.h"

namespace triage {
namespace {

std::string text_at(const toml::table& table, std::string_view key) {
    return table[key].value_or(std::string());
}

Values values_at(const toml::table& table, std::string_view key) {
    Values values;
    if (const toml::table* inner = table[key].as_table()) {
        for (const auto& [name, value] : *inner)
            values.emplace(name.str(), value.value_or(std::string()));
    }
    return values;
}

std::vector<const toml::table*> records_at(const toml::table& table, std::string_view key) {
    std::vector<const toml::table*> records;
    if (const toml::array* array = table[key].as_array()) {
        for (const toml::node& record : *array)
            records.push_back(&record.ref<toml::table>());
    }
    return records;
}

std::string spelt_out(std::string match, const Values& shorthands) {
    for (const auto& [name, meaning] : shorthands) {
        if (contains(match, name))
            match = replace_all(match, "<" + name + ">", meaning);
    }
    return match;
}

LogPattern read_pattern(PatternRole role, const toml::table& record, const Values& shorthands, bool keep_wordings) {
    LogPattern pattern{role,
                       text_at(record, "name"),
                       text_at(record, "symptom"),
                       text_at(record, "weight"),
                       text_at(record, "needs"),
                       record["rank"].value_or(0)};
    Strings matches;
    for (const toml::table* wording : records_at(record, "wordings")) {
        matches.push_back(spelt_out(text_at(*wording, "match"), shorthands));
        if (keep_wordings)
            pattern.wordings.push_back({matches.back(), text_at(*wording, "source"), text_at(*wording, "example"),
                                        values_at(*wording, "values")});
    }
    pattern.expression = join(matches, "|");
    return pattern;
}

std::vector<LogPattern> read_patterns(bool keep_wordings) {
    const Values shorthands = values_at(toml::parse(embedded("logs/shorthands.toml")), "shorthands");
    std::vector<LogPattern> patterns;
    for (const EmbeddedFile& file : embedded_files()) {
        if (!file.name.starts_with("logs/"))
            continue;
        const toml::table table = toml::parse(file.bytes, file.name);
        for (const PatternRole role : {PatternRole::signature, PatternRole::fact, PatternRole::failure}) {
            for (const toml::table* record : records_at(table, name_of(role)))
                patterns.push_back(read_pattern(role, *record, shorthands, keep_wordings));
        }
    }
    std::sort(patterns.begin(), patterns.end(), [](const LogPattern& a, const LogPattern& b) {
        return std::pair(a.role, a.rank) < std::pair(b.role, b.rank);
    });
    return patterns;
}

}  // namespace

const std::vector<LogPattern>& log_patterns() {
    static const auto patterns = read_patterns(false);
    return patterns;
}

std::vector<LogPattern> log_patterns_with_wordings() {
    return read_patterns(true);
}

std::string saved_weight(const LogPattern& pattern) {
    return pattern.needs.empty() ? pattern.weight : pattern.weight + " if " + pattern.needs;
}

Weight log_weight(const LogFact& error) {
    return enum_named<Weight>(before(value_of(error.values, "weight"), " if ")).value_or(Weight::symptom);
}

std::string log_condition(const LogFact& error) {
    return std::string(after(value_of(error.values, "weight"), " if "));
}

}  // namespace triage
