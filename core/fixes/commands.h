#pragma once

#include <string>
#include <vector>

#include "core/model/finding.h"

/// One step, spelt for each shell of a system.
namespace triage {

std::vector<Command> set_variable(Platform platform, const std::string& name, const std::string& value,
                                  bool keep_old_value = false);
std::vector<Command> unset_variable(Platform platform, const std::string& name);
/// A program and its arguments. Words that need no quoting give one command for any shell.
std::vector<Command> command_line(Platform platform, const Strings& words);

bool runs_on(const Command& command, Platform platform);

}  // namespace triage
