#pragma once

#include "core/model/history.h"
#include "core/model/run.h"

/// One small file for each command that has worked, named by digests of its environment and of the command. Each is
/// replaced whole, so a kill or a second run beside it loses nothing.
namespace triage {

/// The last run of this command in its folder, or with no command the last in that environment. A damaged file is set
/// aside, with a note.
std::optional<RememberedRun> recall(const Run& run, const std::string& prefix, std::vector<Message>& notes);

/// Leaves a note the first time, or if it cannot be done.
void remember(const Run& run, const std::string& prefix, const RememberedRun& state, std::vector<Message>& notes);

}  // namespace triage
