#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// Gives a finding the standard fix of its kind if no better one is left, and its way to verify.
/// A verify command is given only where it fails for as long as the fault is there.
void add_standard_advice(const Case& c, Claim& claim);

}  // namespace triage
