#include "tests/support/log_wordings.h"

#include <toml++/toml.h>

#include <algorithm>

#include "core/base/embedded.h"

namespace triage::test {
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

WordedPattern read_pattern(PatternRole role, const toml::table& record, const Values& shorthands) {
    WordedPattern pattern{{role, text_at(record, "name"), text_at(record, "symptom"), text_at(record, "weight"),
                           text_at(record, "needs"), values_at(record, "gives"), record["rank"].value_or(0)}};
    for (const toml::table* wording : records_at(record, "wordings")) {
        std::string match = text_at(*wording, "match");
        for (const auto& [name, meaning] : shorthands)
            match = replace_all(match, "<" + name + ">", meaning);
        pattern.expression += (pattern.expression.empty() ? "" : "|") + match;
        pattern.wordings.push_back(
            {match, text_at(*wording, "source"), text_at(*wording, "example"), values_at(*wording, "values")});
    }
    return pattern;
}

}  // namespace

std::vector<WordedPattern> log_patterns_with_wordings() {
    const Values shorthands = values_at(toml::parse(embedded("logs/shorthands.toml")), "shorthands");
    std::vector<WordedPattern> patterns;
    for (const EmbeddedFile& file : embedded_files()) {
        const toml::table table = file.name.starts_with("logs/") ? toml::parse(file.bytes, file.name) : toml::table();
        for (const PatternRole role : {PatternRole::signature, PatternRole::fact, PatternRole::failure,
                                       PatternRole::tone, PatternRole::success}) {
            for (const toml::table* record : records_at(table, name_of(role)))
                patterns.push_back(read_pattern(role, *record, shorthands));
        }
    }
    std::sort(patterns.begin(), patterns.end(), [](const LogPattern& a, const LogPattern& b) {
        return std::pair(a.role, a.rank) < std::pair(b.role, b.rank);
    });
    return patterns;
}

}  // namespace triage::test
