#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// Whether a run that had a GPU and a framework for it worked for long on the CPU alone.
bool is_long_without_gpu(const Facts& facts);
void judge_gpu_use(const Case& c, std::vector<Claim>& claims);

/// Says of a lack of GPU memory which process or framework held it.
void judge_memory_holder(const Case& c, std::vector<Claim>& claims);

}  // namespace triage
