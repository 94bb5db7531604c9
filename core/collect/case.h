#pragma once

#include "core/model/case.h"

namespace triage {

/// Brings facts of every origin into the one form that rules read. What was measured or typed outranks a log's word.
Case case_of(const Facts& facts);

}  // namespace triage
