#pragma once

#include <string>
#include <vector>

#include "core/base/enum_names.h"
#include "core/model/log.h"

namespace triage {

/// The tables of resources/logs: a `signature` is a known error, a `fact` a version, GPU or setting, and a `failure`
/// a general form by which any line shows that something went wrong. A `tone` and a `success` are named after their
/// enums.
TRIAGE_ENUM(PatternRole, signature, fact, failure, tone, success)

struct LogPattern {
    PatternRole role = PatternRole::signature;
    std::string name;
    std::string symptom;  ///< Empty if the name is a kind of finding that needs no reasoning.
    std::string weight;
    std::string needs;  ///< The fact without which these words are no error.
    Values gives;       ///< What its words imply without saying it, such as the release that has a missing function.
    int rank = 0;
    std::string expression;  ///< All its wordings, as one.

    bool operator==(const LogPattern&) const = default;
};

/// By role, then by rank.
const std::vector<LogPattern>& log_patterns();

/// An error keeps its weight and condition as one value: "general if cuda".
std::string saved_weight(const LogPattern& pattern);
Weight log_weight(const LogFact& error);
std::string log_condition(const LogFact& error);

}  // namespace triage
