#pragma once

#include <sys/types.h>

#include "core/os/watch/snapshot.h"

namespace triage::os {

/// What the threads of a process wait for, as the facts call, on, object and holder; the first thread comes first.
/// /proc tells that of a sleeping thread, so none is woken. Idle pools are left out.
std::vector<Snapshot> waiting_threads(pid_t pid);

}  // namespace triage::os
