#pragma once

#include <string>
#include <vector>

#include "core/base/enum_names.h"
#include "core/model/log.h"

namespace triage {

/// How much an error says about the cause; see tables/log_errors.tsv.
TRIAGE_ENUM(LogWeight, harmless, elsewhere, symptom, general, specific, decisive)

struct LogPattern {
    std::string name;
    std::string weight;  ///< Empty for a fact.
    std::string expression;
};

/// The errors, then the facts, each in the order of its table.
const std::vector<LogPattern>& log_patterns();

LogWeight log_weight(const LogFact& error);
/// The fact without which these words are no error; empty if there is none.
std::string log_condition(const LogFact& error);

}  // namespace triage
