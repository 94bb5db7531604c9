#pragma once

#include "core/rules/findings.h"

namespace triage {

/// What tables/commands.tsv has for the finding's kind, spelt for its setting. `purpose` is a word of the second
/// column.
std::vector<Command> standard_commands(const Case& c, const Finding& finding, std::string_view purpose);

}  // namespace triage
