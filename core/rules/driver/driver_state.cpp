#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/advice/advice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

enum InitCode {
    stub_library = 34,
    no_device = 100,
    invalid_device = 101,
    system_not_ready = 802,
    mismatch = 803,
    compat_unsupported = 804
};
constexpr int nvml_mismatch = 18;

/// Why no driver answers, from what the system shows.
std::string absence(const Machine& machine) {
    if (machine.wsl)
        return "cuda.no-driver/wsl";
    if (machine.container && (machine.device_nodes == DeviceNodes::absent || !machine.cuda.loaded))
        return "cuda.no-driver/container";
    if (any_of(machine.cards, [](const PciCard& card) { return card.kernel_driver == "nouveau"; }))
        return "cuda.no-driver/nouveau";
    if (!machine.cards.empty() &&
        all_of(machine.cards, [](const PciCard& card) { return card.kernel_driver.starts_with("vfio"); }))
        return "cuda.no-driver/passthrough";
    if (machine.kernel_module.empty())
        return machine.cuda.loaded ? "cuda.no-driver/module" : "cuda.no-driver/not-installed";
    return "cuda.no-driver/library";
}

bool shows_hardware(const Report& report) {
    const Machine& machine = report.machine;
    return !machine.cards.empty() || !machine.kernel_module.empty() || !machine.nvml.version.empty() ||
           machine.device_nodes > DeviceNodes::absent;
}

std::string without_devices(const Report& report) {
    const Machine& machine = report.machine;
    if (machine.environment.contains("CUDA_VISIBLE_DEVICES") &&
        trim(machine.environment.at("CUDA_VISIBLE_DEVICES")) != "0")
        return "cuda.no-device/hidden";
    if (machine.device_nodes == DeviceNodes::denied)
        return "cuda.no-device/permissions";
    if (any_of(report.devices, [](const Device& device) { return device.mig; }))
        return "cuda.no-device/mig";
    if (machine.nvml.version.empty() && shows_hardware(report) &&
        (machine.kernel_module.empty() || machine.device_nodes == DeviceNodes::absent))
        return absence(machine);
    return "cuda.no-device";
}

std::string kind_for(const Report& report) {
    const Machine& machine = report.machine;
    const DriverLibrary& cuda = machine.cuda;
    if (!cuda.loaded) {
        const bool merely_absent = contains(cuda.load_error, "No such file") || contains(cuda.load_error, "(126)");
        if (!merely_absent)
            return "cuda.no-driver/unloadable";
        const bool expects_gpu =
            shows_hardware(report) || (machine.container && machine.environment.contains("NVIDIA_VISIBLE_DEVICES"));
        return expects_gpu ? absence(machine) : "cuda.no-driver/no-hardware";
    }
    if (!cuda.missing_entry.empty())
        return "cuda.no-driver/unloadable";
    switch (cuda.init_code) {
        case stub_library:
            return "cuda.no-driver/stub";
        case mismatch:
            return contains(cuda.path, "/compat") ? "cuda.driver-mismatch/compat" : "cuda.driver-mismatch";
        case compat_unsupported:
            return "cuda.driver-mismatch/forward-compatibility";
        case system_not_ready:
            return "cuda.init-failed/fabric-manager";
        case invalid_device:
        case no_device:
        case 0:
            return machine.nvml.init_code == nvml_mismatch ? "cuda.driver-mismatch" : without_devices(report);
        default:
            if (machine.nvml.init_code == nvml_mismatch)
                return "cuda.driver-mismatch";
            return machine.device_nodes == DeviceNodes::denied ? "cuda.no-device/permissions" : "cuda.init-failed";
    }
}

/// A stub or compat folder that the user put on the path.
void advise_removal(Finding& finding, const Machine& machine) {
    const std::string folder = paths::parent(machine.cuda.path);
    Strings kept = split(value_of(machine.environment, "LD_LIBRARY_PATH"), ":");
    if (std::erase_if(kept, [&folder](const std::string& item) {
            return paths::normalise(item) == paths::normalise(folder);
        }) == 0)
        return;
    const std::string rest = join(kept, ":");
    finding.fixes.push_back({{"fix.remove-folder", {{"subject", folder}, {"variable", "LD_LIBRARY_PATH"}}},
                             rest.empty() ? unset_variable(machine.platform, "LD_LIBRARY_PATH")
                                          : set_variable(machine.platform, "LD_LIBRARY_PATH", rest, false),
                             {"side-effect.variable"}});
}

}  // namespace

Findings driver_state(const Report& report) {
    const Machine& machine = report.machine;
    const ProbeRun* run = find_first(machine.probes, [](const ProbeRun& probe) { return probe.name == "CUDA"; });
    if (run == nullptr || run->ending != Ending::finished)
        return {};
    const bool works =
        any_of(report.devices, [](const Device& device) { return device.api == Api::cuda && device.usable; });
    if (works && machine.nvml.init_code != nvml_mismatch)
        return {};

    Finding finding =
        make_finding(works ? "cuda.driver-mismatch/nvml" : kind_for(report),
                     works ? Severity::warning : Severity::error, Confidence::measured,
                     {{"library", machine.platform == Platform::windows ? "nvcuda.dll" : "libcuda.so.1"},
                      {"path", machine.cuda.path},
                      {"driver", machine.driver()},
                      {"library_version", machine.cuda.version},
                      {"module_version", machine.kernel_module.empty() ? machine.nvml.version : machine.kernel_module},
                      {"detail", machine.cuda.load_error + machine.cuda.missing_entry},
                      {"gpu", machine.cards.empty() ? "" : machine.cards.front().name},
                      {"code", machine.cuda.init_code != 0 ? error_text("cuda", machine.cuda.init_code) : ""}});
    const std::string reason = value_of(finding.values, "reason");
    if (reason == "no-hardware")
        finding.severity = Severity::info;
    else if (reason == "stub" && !shows_hardware(report))
        finding.severity = Severity::warning;
    if (finding.values.contains("code"))
        finding.evidence.push_back({{"evidence.init-code"}});
    if (reason == "hidden") {
        add_values(finding, {{"variable", "CUDA_VISIBLE_DEVICES"},
                             {"setting", "CUDA_VISIBLE_DEVICES=" + machine.environment.at("CUDA_VISIBLE_DEVICES")}});
        finding.fixes.push_back(
            {{"fix.unset"}, unset_variable(machine.platform, "CUDA_VISIBLE_DEVICES"), {"side-effect.scheduler"}});
    } else if (reason == "stub" || finding.id == "cuda.driver-mismatch") {
        advise_removal(finding, machine);
    }
    return {finding};
}

}  // namespace triage
