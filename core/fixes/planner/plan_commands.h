#pragma once

#include "core/fixes/planner/installer.h"
#include "core/fixes/planner/solver.h"

namespace triage {

/// All the steps from an environment as it is to one in which the selection runs.
std::vector<Command> commands_for(const Selection& selection, const Installer& installer, Platform platform);

/// Puts the folders of NVIDIA's wheels on the search path. They are asked of Python, as the wheels are not there yet.
std::vector<Command> path_commands(const Installer& installer, Platform platform);

/// A package does not look in NVIDIA's wheels unless it declares them, and some not even then.
bool needs_path(const Build& build);

/// "torch 2.8.0, torchvision 0.23.0".
std::string names_of(const Selection& selection);
/// The release of its first build that has one.
std::string cuda_of(const Selection& selection);
bool is_on_pypi(const Selection& selection);

}  // namespace triage
