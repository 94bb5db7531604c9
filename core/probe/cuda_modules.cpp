#include <chrono>

#include "core/base/encoding.h"
#include "core/os/files.h"
#include "core/probe/cuda_driver.h"

namespace triage {
namespace {

using Clock = std::chrono::steady_clock;
/// Compiling all the PTX of a large library takes many minutes, and a sample says as much.
constexpr auto jit_budget = std::chrono::seconds(20);

int load_module(const CudaDriver& cuda, const ByteSource& file, Extent extent) {
    std::string code = file.read(extent.offset, extent.size, "module").data;
    if (extent.offset == 0 && !code.starts_with("\177ELF") && !code.starts_with("\x50\xED\x55\xBA"))
        code = decode_unicode(code);
    Handle module = nullptr;
    const int result = cuda.cuModuleLoadData(&module, code.c_str());
    if (result == 0)
        cuda.cuModuleUnload(module);
    return result;
}

void try_batches(const CudaDriver& cuda) {
    Probe& probe = cuda.probe;
    Clock::duration compiling{};
    for (const ModuleBatch& batch : probe.request.batches) {
        GroupTrial& trial =
            probe.answer.batches.emplace_back(GroupTrial{.untried = static_cast<int>(batch.extents.size())});
        try {
            const auto file = os::open_file(batch.path);
            for (std::size_t i = 0; i < batch.extents.size() && !(batch.needs_jit && compiling > jit_budget); ++i) {
                const auto start = Clock::now();
                ++trial.codes[std::to_string(load_module(cuda, *file, batch.extents[i]))];
                --trial.untried;
                if (batch.needs_jit) {
                    compiling += Clock::now() - start;
                    probe.publish();
                }
            }
        } catch (const std::exception&) {
            // The file has changed since it was scanned; the rest of its modules stay untried.
        }
        probe.publish();
    }
}

}  // namespace

void probe_modules(Probe& probe) {
    const CudaDriver cuda(probe);
    for (int index = 0, count = cuda.device_count(); index < count; ++index) {
        if (cuda.capability(cuda.device(index)) == probe.request.sm) {
            const CudaContext context(cuda, cuda.device(index));
            try_batches(cuda);
            return;
        }
    }
}

}  // namespace triage
