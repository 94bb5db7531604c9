#pragma once

#include "core/model/findings.h"

/// The one guard that every fix passes. It works out from the steps what they would leave on the target.
namespace triage {

enum class Objection { none, other_system, already_there, gpu_dropped, cannot_run };

/// GPUs that were typed in are each a machine of their own.
bool share_a_machine(const Target& a, const Target& b);

/// What speaks against a fix for one GPU, and for the others in its machine.
Objection objection_to(const Fix& fix, const Case& c, const Target& target);

/// Takes out the fixes that do not suit the target, and says why where the user would wonder.
void pass_guard(const Case& c, Finding& finding);

}  // namespace triage
