#pragma once

#include <string>
#include <vector>

#include "core/model/finding.h"
#include "core/present/names.h"

/// Commands in a masked report. They are pasted, so they are masked no more than they must be.
namespace triage {

/// Paths in `home` go through the shell's own name for it, and so still work for the one whose home it is. Packages,
/// options and URLs stay. An empty `home` is not known.
std::vector<Command> shared_commands(const std::vector<Command>& commands, const std::string& home, const Names& names);

/// The masks that are left in a command, which whoever pastes it has to fill in: "USER", "SECRET".
Strings masks_in(const std::vector<Command>& commands);

}  // namespace triage
