#include <algorithm>

#include "core/os/system.h"
#include "core/probe/opencl_api.h"

namespace triage {
namespace {

constexpr cl_uint most_items = 64;
constexpr cl_device_info nvidia_capability_major = 0x4000;
constexpr cl_device_info nvidia_capability_minor = 0x4001;
constexpr cl_uint nvidia_vendor_id = 0x10DE;

using GetPlatforms = Entry<decltype(::clGetPlatformIDs)>;

GetPlatforms platform_entry(const Probe& probe, const os::SharedLibrary& library) {
    if (probe.request.task == ProbeTask::opencl_loader)
        return {probe, "clGetPlatformIDs", library};
    const char* name = "clIcdGetPlatformIDsKHR";
    const Entry<void*(const char*)> extension(probe, "clGetExtensionFunctionAddress", library);
    void* address = extension(name);
    return {probe, name, address != nullptr ? address : library.address_of(name)};
}

Device describe(const OpenCl& api, cl_device_id id, const std::string& platform) {
    const auto& query = api.clGetDeviceInfo;
    Device device{
        .api = Api::opencl,
        .name = opencl_text(query, id, cl_device_info{CL_DEVICE_NAME}),
        .vendor = opencl_text(query, id, cl_device_info{CL_DEVICE_VENDOR}),
        .platform = platform,
        .driver = opencl_text(query, id, cl_device_info{CL_DRIVER_VERSION}),
        .is_gpu = (opencl_number<cl_device_type>(query, id, cl_device_info{CL_DEVICE_TYPE}) & CL_DEVICE_TYPE_GPU) != 0,
        .memory_bytes = opencl_number<cl_ulong>(query, id, cl_device_info{CL_DEVICE_GLOBAL_MEM_SIZE}),
        .shared_bytes = opencl_number<cl_ulong>(query, id, cl_device_info{CL_DEVICE_LOCAL_MEM_SIZE}),
        .work_group = opencl_number<std::size_t>(query, id, cl_device_info{CL_DEVICE_MAX_WORK_GROUP_SIZE})};
    if (opencl_number<cl_uint>(query, id, cl_device_info{CL_DEVICE_VENDOR_ID}) == nvidia_vendor_id) {
        device.sm = static_cast<int>(opencl_number<cl_uint>(query, id, nvidia_capability_major) * 10 +
                                     opencl_number<cl_uint>(query, id, nvidia_capability_minor));
    }
    return device;
}

void probe_platform(const OpenCl& api, cl_platform_id platform) {
    Probe& probe = api.probe;
    const std::string name = opencl_text(api.clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_NAME});
    probe.answer.platforms.push_back(name);
    probe.publish();
    std::vector<cl_device_id> ids(most_items);
    cl_uint count = 0;
    if (!probe.request.trials ||
        api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most_items, ids.data(), &count) != CL_SUCCESS)
        return;
    for (cl_uint index = 0; index < std::min(count, most_items); ++index) {
        Device& device = probe.answer.devices.emplace_back(describe(api, ids[index], name));
        device.index = static_cast<int>(index);
        probe.publish();
        const bool same_as_last = !probe.answer.builds.empty() && probe.answer.builds.back().device == device.name;
        if (probe.request.source.empty())
            run_opencl_trials(api, ids[index], device);
        else if (!same_as_last)
            probe.answer.builds.push_back(build_users_source(api, ids[index], device));
        probe.publish();
    }
}

}  // namespace

void probe_opencl(Probe& probe) {
    const bool direct = probe.request.task == ProbeTask::opencl_vendor;
    const std::string loader = os::is_windows ? "OpenCL.dll" : "libOpenCL.so.1";
    const os::SharedLibrary library = probe.load({direct ? probe.request.library : loader}, probe.answer.library);
    if (!library)
        return;
    std::vector<cl_platform_id> platforms(most_items);
    cl_uint count = 0;
    const GetPlatforms get_platforms = platform_entry(probe, library);
    get_platforms.must(0, nullptr, &count);
    platforms.resize(std::min(count, most_items));
    if (!platforms.empty())
        get_platforms.must(static_cast<cl_uint>(platforms.size()), platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
        // Every object of an installable driver starts with its dispatch table.
        probe_platform({probe, library, direct ? *reinterpret_cast<const cl_icd_dispatch* const*>(platform) : nullptr},
                       platform);
    }
}

}  // namespace triage
