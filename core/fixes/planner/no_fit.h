#pragma once

#include "core/fixes/planner/plan.h"

namespace triage {

/// For constraints that no set satisfies: the two things that clash, and the smallest change that resolves them.
/// Where the cause may be that the tables do not cover a processor, GPU, Python or version, it says that instead.
Finding explain_no_fit(const Facts& facts, const std::vector<BuildConstraint>& constraints, const Setting& setting);

}  // namespace triage
