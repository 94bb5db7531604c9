#pragma once

#include "core/engine/request.h"

namespace triage {

/// The GPUs that --gpu and --machine name, with their drivers. Throws Failure.
std::vector<Target> named_targets(const Request& request);

/// The Python and system that packages are wanted for. Throws a Failure if the Python is no version.
PackageRequest package_request_of(const Request& request);

/// The processor in a description of a Linux system.
Cpu cpu_in(std::string_view system);

}  // namespace triage
