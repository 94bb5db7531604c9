#pragma once

#include "core/rules/rules.h"

/// What changed is evidence that needs no knowledge of the program.
namespace triage {

/// Where nothing else explains a failure, the change that is nearest to it leads.
void judge_changes(const Case& c, std::vector<Claim>& claims);

/// Once the fixes are final: offers the way back, and takes out advice to update what has just been updated.
void advise_going_back(const Case& c, std::vector<Finding>& findings);

}  // namespace triage
