#pragma once

#include "core/collect/python/python_context.h"
#include "core/model/python.h"

namespace triage {

/// The uv or pixi project that owns an environment. Its tool is empty if there is none.
LockedProject locked_project_of(HostFiles& files, const PythonContext& python);

}  // namespace triage
