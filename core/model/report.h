#pragma once

#include <string>
#include <vector>

#include "core/model/files.h"
#include "core/model/finding.h"
#include "core/model/log.h"
#include "core/model/machine.h"

namespace triage {

/// Rises only when an older release could no longer read a report correctly.
inline constexpr int report_format = 1;

TRIAGE_ENUM(ReportKind, inspect, check, explain, conv, diff)
TRIAGE_ENUM(Status, ok, info, unknown, warning, error)

/// One row of a comparison. An empty side does not have the thing.
struct Difference {
    Message subject;
    std::string first;
    std::string second;
};

struct Report {
    int format = report_format;
    std::string version;
    ReportKind kind = ReportKind::inspect;
    std::string created;
    Strings subjects;
    bool cancelled = false;
    Status status = Status::ok;
    Message summary;
    std::vector<Finding> findings;
    std::vector<Check> checks;
    std::vector<Target> targets;
    std::vector<Device> devices;
    std::vector<FileReport> files;
    std::vector<GpuLibrary> gpu_libraries;
    std::vector<Package> packages;
    std::vector<KernelSource> kernels;
    Machine machine;
    Log log;
    std::vector<Difference> differences;
};

}  // namespace triage
