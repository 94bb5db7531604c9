#pragma once

#include "core/model/run.h"
#include "core/os/watch/snapshot.h"

namespace triage {

/// What a process waits for, by its threads, of which the first is its main one. Its `seconds` are how long it has been
/// still, and are zero for one that computes.
Wait wait_of(const std::string& program, int pid, const std::vector<os::Snapshot>& threads);

/// With the functions' names as they are written in the source.
CallStack readable(CallStack stack);

}  // namespace triage
