#pragma once

#include "core/model/case.h"
#include "core/model/finding.h"

namespace triage {

struct Diagnosis {
    std::vector<Finding> findings;  ///< Root causes, worst first.
    std::vector<Check> checks;
};

/// Runs every rule, ranks and nests what they find, and passes each fix through the guard.
Diagnosis judge(const Case& c);

}  // namespace triage
