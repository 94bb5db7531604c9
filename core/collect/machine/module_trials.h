#pragma once

#include <functional>

#include "core/model/facts.h"
#include "core/probe/parent.h"

namespace triage {

/// Hands every module of the facts' GPU libraries to the real driver, on one GPU, and notes what it said.
/// `needs_jit` picks the groups that go last, within a time budget.
void try_modules(Facts& facts, int sm, const Values& host_paths,
                 const std::function<bool(const ModuleGroup&)>& needs_jit, const ProbeOptions& options,
                 const Progress& progress);

}  // namespace triage
