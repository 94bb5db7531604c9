#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// A command that ended well may have printed anything: a test's name, an error that it caught, another run's log.
/// What rests on its words alone becomes a note. What the driver's log, a failed load or a probe bears out stays.
void discount_mere_words(const Case& c, std::vector<Claim>& claims);

}  // namespace triage
