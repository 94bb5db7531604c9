#pragma once

#include "core/engine/request.h"

namespace triage {

/// The GPUs that --gpu and --machine name, with their drivers. Throws Failure.
std::vector<Target> named_targets(const Request& request);

/// The Python and system that packages are wanted for. Throws a Failure if the Python is no version.
PackageRequest package_request_of(const Request& request, const std::vector<Target>& targets = {});

/// Empty if --glibc is not given. Throws a Failure if it is no version of glibc.
Version typed_glibc(const Request& request);

/// Gives the targets what --cpu and --glibc say. Throws a Failure if a GPU comes with another processor.
void apply_cpu_and_glibc(const Request& request, std::vector<Target>& targets);

}  // namespace triage
