#pragma once

// Where the fields of NVIDIA's containers for GPU code lie. Only the wrapper is published, in the toolkit's
// fatbinary_section.h; the other names are ours, and the tests hold the fields against cuobjdump and the driver.
//
// nvcc makes one fatbin, a "module", of each source file. It is a header and a run of entries, each with the module's
// code for one architecture: a cubin, PTX or LTO IR. The linker lays the modules end to end in the section .nv_fatbin.
// At start the host code registers each with the runtime through a wrapper, and those lie in .nvFatBinSegment.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace triage::fatbin_layout {

/// It opens with the magic, a 16-bit version and its own size. In every release those are the same eight bytes.
namespace module_header {
constexpr std::string_view usual_start("\x50\xED\x55\xBA\1\0\x10\0", 8);
constexpr std::size_t header_size = 6, entries_size = 8, size = 16, alignment = 8;
}  // namespace module_header

/// The payload follows after header_size bytes, which may be more than `size` or as few as `oldest_size`.
namespace entry_header {
constexpr std::size_t kind = 0, header_size = 4, payload_size = 8, packed_size = 16, ptx_minor = 24, ptx_major = 26,
                      architecture = 28, flags = 40, unpacked_size = 56;
constexpr std::size_t oldest_size = 48, size = 64;
constexpr std::uint16_t ptx_kind = 1, cubin_kind = 2, lto_kind = 8;
constexpr std::uint64_t lz4_flag = 0x2000, zstd_flag = 0x8000;
/// The targets that end in `a` and in `f`.
constexpr std::uint64_t exact_flag = 0x100000, family_flag = 0x200000;
}  // namespace entry_header

/// __fatBinC_Wrapper_t in a 64-bit file. `data` is the module's address. The output of a device link has the
/// link version; its inputs stay in the file, in the section __nv_relfatbin.
namespace wrapper {
constexpr std::size_t magic = 0, version = 4, data = 8, size = 24, alignment = 8;
constexpr std::uint32_t fatbinc_magic = 0x466243B1, fatbinc_version = 1, fatbinc_link_version = 2;
}  // namespace wrapper

/// What a cubin puts into the fields that ELF leaves to the processor. From ABI version 8 on, the architecture moves
/// up by a byte in e_flags, and e_version no longer holds the toolkit's release.
namespace cubin {
constexpr std::uint8_t first_new_abi = 8;
constexpr std::uint32_t architecture_mask = 0xFF, new_architecture_shift = 8, accelerated_flag = 0x800;
constexpr std::uint8_t object_symbol_type = 13, kernel_entry_flag = 0x10;  ///< In st_info and st_other.
}  // namespace cubin

}  // namespace triage::fatbin_layout
