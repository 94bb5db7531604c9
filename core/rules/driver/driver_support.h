#pragma once

#include "core/model/findings.h"

/// What the rules about the driver share with the others.
namespace triage {

/// Gives a finding the reason why no driver answers, as far as the system shows one. If it shows none, the finding
/// keeps the kind that it has.
void explain_absent_driver(const Case& c, Finding& finding);

/// Whether anything shows that the probed machine has an NVIDIA GPU, or was meant to be given one.
bool expects_gpu(const Machine& machine);

/// If the target's driver has dropped its GPU or is older than it, makes the finding say so.
bool explain_unsupported_gpu(Finding& finding, const Target& target);

}  // namespace triage
