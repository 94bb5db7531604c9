#pragma once

#include "core/model/step.h"

/// The programs that carry out package steps, each with its arguments. No shell is involved.
namespace triage {

std::vector<Strings> programs_for(const ChangePackages& step, Platform platform);
/// These change the manifest alone, so that several steps are resolved together, by `program_to_sync`.
std::vector<Strings> programs_for(const EditProject& dependencies);
Strings program_to_sync(const EditProject& dependencies);

/// The environment's Python, with these arguments.
Strings python_with(const std::string& python, Strings arguments);

}  // namespace triage
