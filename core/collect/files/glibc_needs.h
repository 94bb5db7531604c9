#pragma once

#include <vector>

#include "core/base/version.h"
#include "core/collect/files/host_files.h"
#include "core/model/files.h"

namespace triage {

/// For a glibc that is known only by its number. A file names each GLIBC_x.y that it needs, and release x.y defines
/// all up to its own.
void add_glibc_faults(HostFiles& files, const Values& host_paths, const Version& glibc,
                      std::vector<FileReport>& reports);

}  // namespace triage
