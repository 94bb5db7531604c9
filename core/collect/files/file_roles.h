#pragma once

#include <vector>

#include "core/collect/files/load_plan.h"

namespace triage {

/// Tells the files that are started or imported, with all that they load, from those that merely lie in the folder.
std::vector<FileRole> assign_roles(const Subject& subject, const std::vector<Load>& loads);

/// Marks the faults that ordinary use of the subject would never meet.
void mark_optional_faults(const Subject& subject, const LoadPlan& plan, const std::vector<FileRole>& roles,
                          std::vector<Load>& loads);

}  // namespace triage
