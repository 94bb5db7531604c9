#pragma once

#include "core/model/symptom.h"

namespace triage {

/// Which kind of fault a failed load is, by what failed and whose library or function it is.
FindingKind kind_of_load_failure(const LoadFailure& failure);

}  // namespace triage
