#pragma once

#include "core/collect/files/host_files.h"
#include "core/collect/run/blame.h"
#include "core/loader/load.h"

namespace triage {

struct ReplayedProcess {
    Load load;       ///< What it really loaded, with the faults that mattered and their remedies.
    Strings loaded;  ///< Without what the loader opened and then gave up.
    std::vector<FailedSearch> not_found;
};

/// Has the simulated loader load what a process really did, in its order and with its variables. That says who asked
/// for what, binds the symbols, and lets a fix be tried.
ReplayedProcess replay(HostFiles& files, const WatchedProcess& process, const Blame& blame);

}  // namespace triage
