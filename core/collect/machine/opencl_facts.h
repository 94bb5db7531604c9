#pragma once

#include <functional>

#include "core/probe/parent.h"

namespace triage {

struct OpenClFacts {
    DriverLibrary loader;
    Strings platforms;  ///< As programs see them, through the loader.
    std::vector<OpenClDriver> drivers;
    std::vector<Device> devices;
    std::vector<KernelBuild> builds;
    std::vector<ProbeRun> runs;
};

/// Asks the system's loader, and each registered driver in a process of its own.
/// With a source in `work`, that is built in place of the usual trials.
OpenClFacts survey_opencl(const ProbeRequest& work, const ProbeOptions& options, const Progress& progress);

struct KernelOptions {
    Strings defines;
    Strings include_folders;
    ProbeOptions probe;
};

/// As UTF-8. Throws a Failure for a source that no driver would be given whole.
std::string read_kernel_source(const std::string& path);

/// Builds an OpenCL source on every device. Where `fits` says no, looks for one #define whose value can be lowered
/// until it says yes.
KernelSource measure_kernels(const std::string& path, const KernelOptions& options,
                             const std::function<bool(const std::vector<KernelBuild>&)>& fits,
                             std::vector<ProbeRun>& runs, const Progress& progress);

}  // namespace triage
