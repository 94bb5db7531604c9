#pragma once

#include "core/collect/run/trace.h"
#include "core/model/log.h"

namespace triage {

/// The variables of a failed run whose name or value is in its error, the likeliest cause first; and then those for the
/// GPU that the program set itself.
std::vector<RunVariable> notable_variables(const Trace& trace, const Run& run, const Log& log);

}  // namespace triage
