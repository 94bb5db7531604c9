#pragma once

#include "core/collect/python/python_context.h"
#include "core/model/facts.h"

namespace triage {

/// Says of each change how near it is to the failure, and whether the user's own code is newer still.
void weigh_changes(HostFiles& files, const std::optional<PythonContext>& python, Facts& facts);

}  // namespace triage
