#pragma once

#include <span>
#include <vector>

#include "core/collect/inputs/subject.h"
#include "core/model/files.h"

namespace triage {

/// The subject's packages that use CUDA, or that come in GPU builds and are not one.
std::vector<Package> describe_packages(HostFiles& files, const Subject& subject, std::span<const FileReport> checked);

}  // namespace triage
