#pragma once

#include <string>
#include <vector>

#include "core/model/facts.h"
#include "core/model/kinds.h"

namespace triage::test {

/// Facts from which the rules must raise a kind, as their first finding.
struct KindCase {
    FindingKind kind;
    Facts facts;
};

/// One for each kind that no log wording raises by its example alone.
std::vector<KindCase> kind_cases();

Facts logging(const std::string& text);

}  // namespace triage::test
