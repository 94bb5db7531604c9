#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// CUDA code never runs on an AMD GPU, and code for AMD's is not read. So it fails or is unknown, and is never fine.
Finding judge_for_amd(const Facts& facts, std::size_t target);

}  // namespace triage
