#include <array>

#include "core/os/system.h"
#include "core/probe/child.h"
#include "core/probe/vendor_entries.h"

namespace triage {
namespace {

struct Nvml {
    Probe& probe;
    os::SharedLibrary library;
    TRIAGE_NVML_ENTRIES(TRIAGE_ENTRY)
};

Strings library_names() {
    if (!os::is_windows)
        return {"libnvidia-ml.so.1"};
    // Drivers before the DCH packaging keep it outside System32.
    return {"nvml.dll", os::variable("PROGRAMFILES") + R"(\NVIDIA Corporation\NVSMI\nvml.dll)"};
}

Device describe(const Nvml& nvml, Handle handle) {
    Device device{.vendor = "NVIDIA", .usable = false};
    std::array<char, 97> text{};
    if (nvml.nvmlDeviceGetName(handle, text.data(), 96) == 0)
        device.name = text.data();
    if (nvml.nvmlDeviceGetUUID(handle, text.data(), 96) == 0)
        device.uuid = text.data();
    if (int major = 0, minor = 0; nvml.nvmlDeviceGetCudaComputeCapability(handle, &major, &minor) == 0)
        device.sm = major * 10 + minor;
    if (NvmlMemory memory{}; nvml.nvmlDeviceGetMemoryInfo(handle, &memory) == 0) {
        device.memory_bytes = static_cast<std::int64_t>(memory.total);
        device.free_bytes = static_cast<std::int64_t>(memory.free);
    }
    if (unsigned current = 0, pending = 0; nvml.nvmlDeviceGetMigMode(handle, &current, &pending) == 0)
        device.mig = current == 1;
    unsigned generation = 0;
    unsigned lanes = 0;
    if (nvml.nvmlDeviceGetCurrPcieLinkGeneration(handle, &generation) == 0 &&
        nvml.nvmlDeviceGetCurrPcieLinkWidth(handle, &lanes) == 0)
        device.link = "PCIe " + std::to_string(generation) + ".0 x" + std::to_string(lanes);
    return device;
}

}  // namespace

void probe_nvml(Probe& probe) {
    const Nvml nvml{probe, probe.load(library_names(), probe.answer.library)};
    if (!nvml.library)
        return;
    nvml.nvmlInit_v2.must();
    if (std::array<char, 81> text{}; nvml.nvmlSystemGetDriverVersion(text.data(), 80) == 0)
        probe.answer.library.version = text.data();
    probe.publish();
    unsigned count = 0;
    nvml.nvmlDeviceGetCount_v2.must(&count);
    for (unsigned index = 0; index < std::min(count, 256U); ++index) {
        if (Handle handle = nullptr; nvml.nvmlDeviceGetHandleByIndex_v2(index, &handle) == 0) {
            probe.answer.devices.emplace_back(describe(nvml, handle)).index = static_cast<int>(index);
            probe.publish();
        }
    }
}

}  // namespace triage
