#pragma once

#include "core/collect/files/host_files.h"
#include "core/collect/run/trace.h"
#include "core/model/facts.h"

namespace triage {

/// The process that came nearest to the GPU: one that failed before one that did not. Null if none came near.
const WatchedProcess* gpu_process(const Trace& trace);
/// The path of the first library that it loaded with one of these stems; empty if there is none.
std::string library_of(const WatchedProcess& process, const Strings& stems);

/// Notes what the processes really loaded, as files, GPU libraries and packages. The facts have the run and its log.
/// Returns where each library lies on the disk.
Values add_run_loads(HostFiles& files, const Trace& trace, Facts& facts, const Progress& progress);

}  // namespace triage
