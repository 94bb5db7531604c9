#pragma once

#include "core/model/finding.h"

namespace triage {

/// What else follows from a kernel that is too large, and how much smaller it would have to be.
void remark_on_excess(Finding& finding);

}  // namespace triage
