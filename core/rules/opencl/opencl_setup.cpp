#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/rules.h"

namespace triage {

Ruling opencl_setup(const Case& c) {
    const Machine& machine = c.facts.machine;
    Ruling ruling;
    const bool none_for_need = c.facts.question.required == Api::opencl && machine.opencl_platforms.empty();
    const auto add = [&](FindingKind kind, Severity severity, Confidence confidence, const Values& values) {
        ruling.add(make_finding(kind, none_for_need ? Severity::error : severity, confidence, values));
    };
    for (const OpenClDriver& driver : machine.opencl_drivers) {
        const std::string name(paths::name(driver.library));
        const Values values{{"library", name},
                            {"path", driver.library},
                            {"registration", driver.registration},
                            {"detail", driver.load_error}};
        // CUDA images register NVIDIA's driver whether or not they are started with a GPU.
        const bool expected_to_fail =
            (contains(lower(name), "nvidia") || contains(lower(name), "nvopencl")) && !machine.cuda.loaded;
        if (driver.registration.empty())
            add("opencl.driver-not-registered", Severity::warning, Confidence::derived, values);
        else if (!driver.load_error.empty())
            add("opencl.no-platform/driver-missing", expected_to_fail ? Severity::info : Severity::warning,
                Confidence::measured, values);
    }
    const ProbeRun* run = find_first(machine.probes, [](const ProbeRun& probe) { return probe.name == "OpenCL"; });
    if (machine.inspected && ruling.claims.empty() && run != nullptr && run->ending == Ending::finished &&
        machine.opencl_platforms.empty()) {
        if (machine.opencl.loaded)
            add("opencl.no-platform", Severity::info, Confidence::measured, {});
        else
            add("opencl.no-platform/no-loader", Severity::info, Confidence::measured, {});
    }
    if (machine.inspected)
        ruling.report(CheckKey::opencl_drivers, ruling.found_fault(),
                      machine.opencl_platforms.empty() ? "skipped.no-opencl-device" : "");
    return ruling;
}

}  // namespace triage
