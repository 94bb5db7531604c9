#pragma once

#include <span>

#include "core/collect/files/load_plan.h"
#include "core/model/facts.h"

namespace triage {

/// This machine's, found where installers put them. Their packages are not read.
std::vector<PythonEnvironment> local_environments();

/// The one that `python` starts in this shell, with the names and versions of its packages.
std::optional<PythonEnvironment> active_environment();
/// The version of its torch, and the CUDA release that this was built with.
std::pair<std::string, std::string> active_torch();

/// With what it takes to install into it, and nothing that needs its binaries read.
PythonEnvironment list_environment(HostFiles& files, const PythonContext& python);
/// The one that `python` starts in this shell.
std::optional<PythonContext> python_on_path(HostFiles& files);

/// The subject's Python with all that rules need to know of its packages. `checked` are the subject's files.
PythonEnvironment describe_environment(HostFiles& files, const Subject& subject, const Packages& packages,
                                       std::span<const FileReport> checked, std::span<const Package> gpu_packages);

}  // namespace triage
