#pragma once

#include "core/model/findings.h"

namespace triage {

/// The simulated remedy first, if there is one, then the library's proper source.
void advise_on_fault(const Case& c, Finding& finding, const LoadFailure& failure);

}  // namespace triage
