#pragma once

#include "core/model/findings.h"

namespace triage {

/// Adds the one fix that gives a package all the CUDA libraries that it misses: NVIDIA's wheels, and whatever it then
/// takes for the package to find them. Adds none if its environment or the wheels are not known.
bool advise_on_missed_libraries(const Case& c, Finding& finding, const std::string& package);

}  // namespace triage
