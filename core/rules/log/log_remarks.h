#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// Adds to the answers about a log what the rest of it says: the GPU, the versions, and what will fail next.
void add_log_remarks(const Case& c, std::vector<Claim>& causes);

}  // namespace triage
