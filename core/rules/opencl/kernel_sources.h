#pragma once

#include "core/model/machine.h"

namespace triage {

/// Whether these builds of an OpenCL source leave every target within its local memory.
bool kernels_fit(const std::vector<KernelBuild>& builds, const std::vector<Target>& targets);

}  // namespace triage
