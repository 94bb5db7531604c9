#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// The last word on a watched run, once every rule has spoken: a failure or a fall back to the CPU that none
/// explains, and what could not be watched. A failure that the output already shows gets the run's ending.
Ruling run_outcome(const Case& c, std::vector<Claim>& claims);

}  // namespace triage
