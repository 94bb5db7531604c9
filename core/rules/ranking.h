#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// The root causes, worst first. A finding goes beneath another only where that one explains it.
std::vector<Claim> rank(std::vector<Claim> claims);

}  // namespace triage
