#pragma once

#include <functional>

#include "core/loader/load.h"

namespace triage {

/// Explains the faults of a load: which library a missing symbol belongs to, what other copies there are,
/// and which change makes a second, simulated load pass.
/// `likely_folders` gives places off the search path; it is called only if there is a fault.
void find_remedies(FileSystem& files, const LoadSetting& setting, const std::function<const Strings&()>& likely_folders,
                   Load& load);

}  // namespace triage
