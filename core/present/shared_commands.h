#pragma once

#include <string>
#include <vector>

#include "core/model/finding.h"
#include "core/model/json.h"
#include "core/present/names.h"

/// Commands in a masked report. They are pasted, so they are masked no more than they must be.
namespace triage {

/// Masks the steps, and spells them anew. Paths in `home` go through the shell's own name for it, and so still work for
/// the one whose home it is; an empty `home` is not known. Packages, options and URLs stay. The user's own command,
/// image or account is left to `mask`.
std::vector<Command> share_steps(Steps& steps, const Place& place, const std::string& home, const Names& names,
                                 const Rewrite& mask);

/// For commands that were saved without their steps, or are masked already.
std::vector<Command> shared_commands(std::vector<Command> commands, const Names& names);

/// The masks that are left in a command, which whoever pastes it has to fill in: "USER", "SECRET".
Strings masks_in(const std::vector<Command>& commands);

}  // namespace triage
