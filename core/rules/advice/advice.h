#pragma once

#include <optional>

#include "core/base/version.h"
#include "core/rules/findings.h"

/// Fixes that several rules give. None names a driver or toolkit that has dropped the target's GPU.
namespace triage {

/// Compiler settings for the GPU, and the toolkits that can build for it and run on its driver.
Fix rebuild_fix(const Target& target);
/// Another release of one of NVIDIA's libraries, or of a program, that suits the target.
Fix other_release_fix(const Target& target, std::string_view library);
/// Nothing if drivers that new no longer support the GPU.
std::optional<Fix> driver_fix(const Target& target, const Version& needed);
/// The pip command for a build that suits the GPU, driver and Python, or what to look for where the tables know none.
Fix package_fix(const Package& package, const Target& target);
/// Adds that fix, and what the user should know with it.
void advise_on_package(Finding& finding, const Package& package, const Target& target);

/// The same assignment in each shell of a platform.
std::vector<Command> set_variable(Platform platform, const std::string& name, const std::string& value,
                                  bool keep_old_value);
std::vector<Command> unset_variable(Platform platform, const std::string& name);

/// "sm_70 sm_75 compute_70".
std::string image_names(std::vector<Image> images);

}  // namespace triage
