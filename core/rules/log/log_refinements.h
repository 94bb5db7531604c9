#pragma once

#include "core/rules/findings.h"
#include "core/rules/log/log_context.h"

namespace triage {

/// Turns a bare error into a diagnosis, from the rest of what the log says. It may change the finding's kind.
void refine(Finding& finding, const LogContext& context);

}  // namespace triage
