#pragma once

#include <vector>

#include "core/collect/files/load_plan.h"

namespace triage {

/// The subject's unread files as a report shows them, with their packages and whether anything reaches them.
/// Leaves out those that their package shipped so, and those that a load's fault already tells of.
std::vector<UnreadFile> describe_unread(HostFiles& files, const Subject& subject, const LoadPlan& plan,
                                        const std::vector<Load>& loads);

}  // namespace triage
