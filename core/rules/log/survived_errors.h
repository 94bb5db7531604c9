#pragma once

#include <vector>

#include "core/rules/ruling.h"

// An error that a program got past is not why anything failed. It is a note, or a warning where getting past it means
// going on without the GPU.

namespace triage {

/// Sets `survived` on the claims whose errors the rest of the log shows to be so.
void mark_survived_errors(const Case& c, std::vector<Claim>& claims);

/// The same of a failure that has no finding of its own, which then needs none.
bool is_survived(const Case& c, const Symptom& failure);

}  // namespace triage
