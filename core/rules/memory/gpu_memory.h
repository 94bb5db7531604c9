#pragma once

#include "core/model/findings.h"

namespace triage {

/// PyTorch's message says where the memory went, and each answer has another cure.
void explain_by_figures(const Case& c, Finding& finding);

}  // namespace triage
