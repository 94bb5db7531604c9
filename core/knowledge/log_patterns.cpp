#include "core/knowledge/log_patterns.h"

#include "core/base/containers.h"
#include "core/base/embedded.h"

namespace triage {

const std::vector<LogPattern>& log_patterns() {
    static const auto table = [] {
        std::vector<LogPattern> rows;
        Values shorthands;
        const auto expanded = [&shorthands](std::string expression) {
            for (const auto& [name, meaning] : shorthands)
                expression = replace_all(expression, name, meaning);
            return expression;
        };
        for (const Strings& row : embedded_table("log_errors", 3)) {
            if (row[1] == "means")
                shorthands[row[0]] = row[2];
            else
                rows.push_back({row[0], row[1], expanded(row[2])});
        }
        for (const Strings& row : embedded_table("log_facts", 2))
            rows.push_back({row[0], "", expanded(row[1])});
        return rows;
    }();
    return table;
}

LogWeight log_weight(const LogFact& error) {
    return enum_named<LogWeight>(before(value_of(error.values, "weight"), " if ")).value_or(LogWeight::symptom);
}

std::string log_condition(const LogFact& error) {
    return std::string(after(value_of(error.values, "weight"), " if "));
}

}  // namespace triage
