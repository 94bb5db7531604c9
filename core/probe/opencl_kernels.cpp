#include <algorithm>

#include "core/base/embedded.h"
#include "core/probe/opencl_api.h"
#include "core/probe/trial_pattern.h"

namespace triage {
namespace {

/// NVIDIA's compiler adds a few bytes of its own to a kernel's local memory.
constexpr std::int64_t reserve_bytes = 64;
constexpr std::int64_t beyond_any_gpu = 4 << 20;

template <class Create, class... Arguments>
auto created(const char* step, const Create& create, Arguments... arguments) {
    cl_int code = no_such_entry;
    auto* object = create(arguments..., &code);
    if (object == nullptr)
        throw Refusal{step, code};
    return object;
}

/// A context on one device. Programs and kernels are left to the end of the process.
class Workbench {
public:
    Workbench(const OpenCl& api, cl_device_id device)
        : api_(api),
          device_(device),
          context_(created("clCreateContext", api.clCreateContext, nullptr, 1U, &device_, nullptr, nullptr)) {}
    Workbench(const Workbench&) = delete;
    Workbench& operator=(const Workbench&) = delete;
    ~Workbench() { api_.clReleaseContext(context_); }

    cl_program build(const std::string& source, const std::string& options, std::string& log) const {
        const char* text = source.c_str();
        cl_program program =
            created("clCreateProgramWithSource", api_.clCreateProgramWithSource, context_, 1U, &text, nullptr);
        if (const cl_int code = api_.clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr);
            code != CL_SUCCESS) {
            log = opencl_text(api_.clGetProgramBuildInfo, program, device_, cl_program_build_info{CL_PROGRAM_BUILD_LOG})
                      .substr(0, 16384);
            throw Refusal{"clBuildProgram", code};
        }
        return program;
    }

    cl_kernel build_fill(const std::string& options, std::string& log) const {
        return created("clCreateKernel", api_.clCreateKernel,
                       build(std::string(embedded("kernels/fill.cl")), options, log), "fill");
    }

    Outcome run_fill(cl_kernel kernel, std::int64_t group, std::int64_t local_bytes, bool declared = false) const {
        const auto group_size = static_cast<std::size_t>(std::clamp<std::int64_t>(group, 1, 1 << 16));
        const std::size_t count = 4 * group_size;
        const cl_uint salt = 0x5EED + static_cast<cl_uint>(local_bytes);
        const auto words = static_cast<cl_uint>(std::max<std::int64_t>(local_bytes / 4, group));
        cl_command_queue queue = created("clCreateCommandQueue", api_.clCreateCommandQueue, context_, device_,
                                         cl_command_queue_properties{0});
        const Finally release_queue([&] { api_.clReleaseCommandQueue(queue); });
        cl_mem buffer = created("clCreateBuffer", api_.clCreateBuffer, context_, cl_mem_flags{CL_MEM_WRITE_ONLY},
                                count * 4, nullptr);
        const Finally release_buffer([&] { api_.clReleaseMemObject(buffer); });
        api_.clSetKernelArg.must(kernel, 0, sizeof(void*), &buffer);
        api_.clSetKernelArg.must(kernel, 1, sizeof salt, &salt);
        api_.clSetKernelArg.must(kernel, 2, sizeof words, &words);
        api_.clSetKernelArg.must(kernel, 3, declared ? 4 : std::size_t{4} * words, nullptr);
        api_.clEnqueueNDRangeKernel.must(queue, kernel, 1, nullptr, &count, &group_size, 0, nullptr, nullptr);
        std::vector<std::uint32_t> values(count);
        api_.clEnqueueReadBuffer.must(queue, buffer, CL_TRUE, 0, count * 4, values.data(), 0, nullptr, nullptr);
        return check_fill(values, salt);
    }

private:
    const OpenCl& api_;
    cl_device_id device_;
    cl_context context_;
};

template <class Work>
bool passes(Work work) {
    Trial trial;
    attempt(trial, work);
    return trial.outcome == Outcome::passed;
}

/// Reads ptxas's "Entry function 'name' uses too much shared data (0x10010 bytes, 0xc000 max)".
void read_excess(std::string_view log, KernelBuild& build) {
    for (const std::string& line : split(log, "\n")) {
        const std::string_view sizes = after(line, "uses too much shared data (");
        if (sizes.empty())
            continue;
        build.kernels.push_back(
            {std::string(before(after(line, "'"), "'")), parse_integer(before(sizes, " ")).value_or(0)});
        build.limit_bytes = parse_integer(before(after(sizes, ", "), " ")).value_or(build.limit_bytes);
    }
}

/// NVIDIA's driver may allow more than it reports. A build that is far too large makes it name the real limit.
void measure_declared_limit(const Workbench& bench, Device& device) {
    std::string log;
    const auto declaring = [&](std::int64_t bytes) {
        return bench.build_fill("-DSTATIC_WORDS=" + std::to_string(bytes / 4), log);
    };
    KernelBuild refused;
    if (!passes([&] { return declaring(beyond_any_gpu) != nullptr ? Outcome::passed : Outcome::wrong; }))
        read_excess(log, refused);
    const std::int64_t bytes = refused.limit_bytes - reserve_bytes;
    if (refused.limit_bytes > device.shared_max_bytes &&
        passes([&] { return bench.run_fill(declaring(bytes), 64, bytes, true); }))
        device.shared_max_bytes = refused.limit_bytes;
}

}  // namespace

void run_opencl_trials(const OpenCl& api, cl_device_id id, Device& device) {
    device.kernel.name = "baseline";
    attempt(device.kernel, [&] {
        const Workbench bench(api, id);
        cl_kernel kernel = bench.build_fill("", device.kernel.log);
        // The largest group that runs. CPU drivers compile anew for each size, so this is the only search.
        std::int64_t group = std::clamp<std::int64_t>(device.work_group, 1, 1 << 16);
        while (group > 16 && !passes([&] { return bench.run_fill(kernel, group, 0); }))
            group /= 2;
        device.kernel.outcome = bench.run_fill(kernel, group, 0);
        if (device.kernel.outcome != Outcome::passed)
            return device.kernel.outcome;
        device.work_group_measured = group;
        api.probe.publish();
        for (std::int64_t bytes = std::min<std::int64_t>(device.shared_bytes, 1 << 26);
             bytes >= 4096 && device.shared_max_bytes == 0; bytes /= 2)
            device.shared_max_bytes =
                passes([&] { return bench.run_fill(kernel, group, bytes - reserve_bytes); }) ? bytes : 0;
        if (device.sm != 0)
            measure_declared_limit(bench, device);
        return Outcome::passed;
    });
}

KernelBuild build_users_source(const OpenCl& api, cl_device_id id, const Device& device) {
    KernelBuild build{.device = device.name, .sm = device.sm, .limit_bytes = device.shared_bytes};
    try {
        const Workbench bench(api, id);
        cl_program program = bench.build(api.probe.request.source, api.probe.request.build_options, build.log);
        cl_uint count = 0;
        api.clCreateKernelsInProgram(program, 0, nullptr, &count);
        std::vector<cl_kernel> kernels(count);
        if (count > 0)
            api.clCreateKernelsInProgram.must(program, count, kernels.data(), nullptr);
        for (cl_kernel kernel : kernels) {
            build.kernels.push_back({opencl_text(api.clGetKernelInfo, kernel, cl_kernel_info{CL_KERNEL_FUNCTION_NAME}),
                                     opencl_number<cl_ulong>(api.clGetKernelWorkGroupInfo, kernel, id,
                                                             cl_kernel_work_group_info{CL_KERNEL_LOCAL_MEM_SIZE})});
        }
    } catch (const Refusal& refusal) {
        build.code = refusal.code;
        read_excess(build.log, build);
    }
    return build;
}

}  // namespace triage
