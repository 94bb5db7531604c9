#pragma once

#include "core/model/case.h"

namespace triage {

/// The fixes of the finding's record that hold in its setting.
std::vector<Fix> recorded_fixes(const Case& c, const Finding& finding);
Fix recorded_verification(const Case& c, const Finding& finding);

}  // namespace triage
