#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/bytes.h"
#include "core/model/gpu_code.h"

namespace triage {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

/// Gathers the modules of one file into groups, reading headers and almost no payload.
class FatbinScanner {
public:
    FatbinScanner(const ByteSource& file, GpuCode& code) : file_(file), code_(code) {}

    /// Walks fatbins that lie end to end. Those that start at `linked` offsets came out of a device link.
    /// Keeps what it has read when it throws FormatError.
    void scan(Extent range, ModuleRole role, const std::vector<std::uint64_t>& linked = {});

    /// Sets link stubs apart and finds the toolkit. With `every_module` false, large files skip the stubs.
    void finish(bool every_module);

private:
    struct Module {
        Extent extent;
        std::uint64_t smallest_image = 0;  ///< Unpacked.
        std::size_t kind = 0;              ///< Index into kinds_.
    };

    ByteView peek(std::uint64_t offset, std::size_t length);
    void add_module(Extent extent, std::uint64_t first_entry, ModuleRole role);

    const ByteSource& file_;
    GpuCode& code_;
    Chunk window_;
    std::map<std::pair<ModuleRole, std::vector<Image>>, std::size_t> kind_index_;
    std::vector<ModuleGroup> kinds_;
    std::vector<Module> modules_;
};

/// The kernels of one module, as linked. Empty if it cannot be unpacked.
Strings module_kernels(const ByteSource& file, Extent module);

}  // namespace triage
