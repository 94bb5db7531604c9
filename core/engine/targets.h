#pragma once

#include "core/engine/request.h"

namespace triage {

/// The GPUs that --gpu and --machine name, with their drivers. Throws Failure.
std::vector<Target> named_targets(const Request& request);

}  // namespace triage
