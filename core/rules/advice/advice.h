#pragma once

#include "core/base/version.h"
#include "core/fixes/commands.h"
#include "core/rules/findings.h"

/// Fixes that several rules give. Each states its Effect, by which the guard judges it.
namespace triage {

/// The driver's version, or else the oldest that supports the CUDA release that it reports.
Version driver_of(const Target& target);
/// The newest toolkit that builds for the GPU and starts on its driver.
Version newest_toolkit(const Target& target);

/// Compiler settings for the GPU, and the toolkits that can build for it and run on its driver.
Fix rebuild_fix(const Target& target);
/// Another release of one of NVIDIA's libraries, or of a program, that suits the target.
Fix other_release_fix(const Target& target, std::string_view library);
/// An update to a driver, or to any newer one if `needed` is empty.
void advise_on_old_driver(Finding& finding, const Target& target, const Version& needed);
/// For Debian and Ubuntu.
Command apt_install(const Case& c, const std::string& packages);
Fix unset_fix(Platform platform, const std::string& variable);

/// "sm_70 sm_75 compute_70".
std::string image_names(std::vector<Image> images);

}  // namespace triage
