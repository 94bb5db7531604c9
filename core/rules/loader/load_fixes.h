#pragma once

#include "core/rules/findings.h"

namespace triage {

/// The simulated remedy first, if there is one, then the library's proper source.
void advise_on_fault(Finding& finding, const LoadFault& fault, const FileReport& file, const Report& report);

}  // namespace triage
