#include "core/formats/binary/fatbin_entry.h"

#include "core/formats/binary/fatbin_layout.h"

namespace triage {
namespace {

using namespace fatbin_layout;

ImageKind kind_of(std::uint16_t number) {
    switch (number) {
        case entry_header::ptx_kind:
            return ImageKind::ptx;
        case entry_header::cubin_kind:
            return ImageKind::cubin;
        case entry_header::lto_kind:
            return ImageKind::lto;
        default:
            return ImageKind::other;
    }
}

}  // namespace

FatbinEntry parse_fatbin_entry(const ByteView& header, std::uint64_t offset, std::uint64_t module_end) {
    const std::uint64_t header_size = header.u32(entry_header::header_size);
    const std::uint64_t flags = header.u64(entry_header::flags);
    FatbinEntry entry{.image = {.kind = kind_of(header.u16(entry_header::kind)),
                                .sm = header.u16(entry_header::architecture),
                                .zstd = (flags & entry_header::zstd_flag) != 0},
                      .lz4 = (flags & entry_header::lz4_flag) != 0,
                      .payload = {offset + header_size, header.u64(entry_header::payload_size)}};
    if (header_size < entry_header::oldest_size || header_size > module_end - offset ||
        entry.payload.size > module_end - entry.payload.offset)
        header.fail(entry_header::header_size);
    if ((flags & entry_header::exact_flag) != 0)
        entry.image.reach = FeatureSet::exact;
    else if ((flags & entry_header::family_flag) != 0)
        entry.image.reach = FeatureSet::family;
    if (entry.image.kind == ImageKind::ptx)
        entry.image.ptx_version = header.u16(entry_header::ptx_major) * 10 + header.u16(entry_header::ptx_minor);
    const bool packed = entry.lz4 || entry.image.zstd;
    entry.packed_size = packed ? std::min<std::uint64_t>(header.u32(entry_header::packed_size), entry.payload.size)
                               : entry.payload.size;
    entry.unpacked_size = packed ? header.u64(entry_header::unpacked_size) : entry.payload.size;
    return entry;
}

}  // namespace triage
