#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/rules.h"

namespace triage {

Findings opencl_setup(const Report& report) {
    const Machine& machine = report.machine;
    Findings findings;
    for (const OpenClDriver& driver : machine.opencl_drivers) {
        const std::string name(paths::name(driver.library));
        const Values values{{"library", name},
                            {"path", driver.library},
                            {"registration", driver.registration},
                            {"detail", driver.load_error}};
        const bool is_nvidia = contains(lower(name), "nvidia") || contains(lower(name), "nvopencl");
        if (driver.registration.empty()) {
            findings.push_back(
                make_finding("opencl.driver-not-registered", Severity::warning, Confidence::derived, values));
        } else if (!driver.load_error.empty()) {
            // CUDA images register NVIDIA's driver whether or not they are started with a GPU.
            const bool expected = is_nvidia && !machine.cuda.loaded;
            findings.push_back(make_finding("opencl.no-platform/driver-missing",
                                            expected ? Severity::info : Severity::warning, Confidence::measured,
                                            values));
        }
    }
    const ProbeRun* run = find_first(machine.probes, [](const ProbeRun& probe) { return probe.name == "OpenCL"; });
    if (findings.empty() && run != nullptr && run->ending == Ending::finished && machine.opencl_platforms.empty())
        findings.push_back(make_finding(machine.opencl.loaded ? "opencl.no-platform" : "opencl.no-platform/no-loader",
                                        Severity::info, Confidence::measured));
    return findings;
}

}  // namespace triage
