#pragma once

#include "core/engine/request.h"

namespace triage {

/// A request as the command line that asks it again from any folder. `own_options` are those of its job alone.
Question question_of(const Request& request, const Strings& own_options);

}  // namespace triage
