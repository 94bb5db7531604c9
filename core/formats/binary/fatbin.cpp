#include "core/formats/binary/fatbin.h"

#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <optional>

#include "core/base/containers.h"
#include "core/formats/binary/device_code.h"
#include "core/formats/binary/fatbin_entry.h"
#include "core/formats/binary/fatbin_layout.h"

namespace triage {
namespace {

using namespace fatbin_layout;

constexpr std::size_t small_file_modules = 64;
constexpr std::size_t most_modules = 1'000'000;
constexpr std::uint64_t largest_unpacked_image = 256ULL << 20;

std::string unpack(const ByteSource& file, const FatbinEntry& entry) {
    Chunk packed = file.read(entry.payload.offset, entry.packed_size, "fatbin payload");
    if (!entry.lz4 && !entry.image.zstd)
        return std::move(packed.data);
    if (entry.unpacked_size > largest_unpacked_image)
        packed.view().fail(0);
    std::string out(entry.unpacked_size, '\0');
    const std::size_t size =
        entry.lz4
            ? static_cast<std::size_t>(LZ4_decompress_safe(
                  packed.data.data(), out.data(), static_cast<int>(packed.data.size()), static_cast<int>(out.size())))
            : ZSTD_decompress(out.data(), out.size(), packed.data.data(), packed.data.size());
    if (!entry.lz4 && ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
        throw std::bad_alloc();
    // Both libraries report errors as huge sizes.
    if (size > out.size())
        packed.view().fail(0);
    out.resize(size);
    return out;
}

/// Which modules may come here is also known to thin_copy.cpp.
std::optional<DeviceCode> open_module(const ByteSource& file, Extent module) {
    try {
        const Chunk start = file.read(module.offset, module_header::size, "fatbin header");
        if (!start.data.starts_with(fatbin_magic))
            return std::nullopt;
        std::optional<FatbinEntry> best;
        const std::uint64_t end = module.offset + module.size;
        for (std::uint64_t at = module.offset + start.view().u16(module_header::header_size); at < end;) {
            const FatbinEntry entry =
                parse_fatbin_entry(file.read_some(at, entry_header::size, "fatbin entry").view(), at, end);
            if (!best || entry.is_better_to_open_than(*best))
                best = entry;
            at = entry.end();
        }
        if (!best || best->image.kind > ImageKind::ptx)
            return std::nullopt;
        const std::string bytes = unpack(file, *best);
        return best->image.kind == ImageKind::cubin ? read_cubin(bytes) : read_ptx(bytes);
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

}  // namespace

/// Where headers are close together, one read serves several. Where they are not, every cache line that is copied
/// costs.
ByteView FatbinScanner::peek(std::uint64_t offset, std::size_t length) {
    constexpr std::size_t wide_window = 1024;
    if (offset < window_.offset || offset + length > window_.offset + window_.data.size()) {
        const std::size_t window_size = offset - window_.offset < wide_window + window_.data.size()
                                            ? wide_window
                                            : module_header::size + entry_header::size;
        window_.offset = offset;
        window_.data.resize(window_size);
        window_.data.resize(file_.read_into(offset, window_.data.data(), window_size));
    }
    return {std::string_view(window_.data).substr(offset - window_.offset), "fatbin header", offset};
}

void FatbinScanner::scan(Extent range, ModuleRole role, const std::vector<std::uint64_t>& linked) {
    if (range.offset > file_.size() || range.size > file_.size() - range.offset)
        throw FormatError("fatbin section", file_.size());
    const std::uint64_t end = range.offset + range.size;
    for (std::uint64_t at = range.offset; at < end;) {
        const ByteView header = peek(at, module_header::size);
        // The linker aligns modules with zeros.
        if (header.u8(0) == 0) {
            at += std::min(header.bytes().find_first_not_of('\0'), header.size());
            continue;
        }
        const std::uint64_t header_size = header.u16(module_header::header_size);
        const std::uint64_t size = header.u64(module_header::entries_size);
        if (!header.bytes().starts_with(fatbin_magic) || header_size < module_header::size || header_size > end - at ||
            size > end - at - header_size || modules_.size() >= most_modules)
            header.fail(0);
        add_module({at, header_size + size}, at + header_size, has(linked, at) ? ModuleRole::linked : role);
        at += header_size + size;
    }
}

void FatbinScanner::add_module(Extent extent, std::uint64_t first_entry, ModuleRole role) {
    constexpr std::size_t usual_images = 16;
    std::vector<Image> images;
    images.reserve(usual_images);
    std::uint64_t smallest = UINT64_MAX;
    const std::uint64_t end = extent.offset + extent.size;
    for (std::uint64_t at = first_entry; at < end;) {
        const FatbinEntry entry = parse_fatbin_entry(peek(at, entry_header::size), at, end);
        images.push_back(entry.image);
        smallest = std::min(smallest, entry.unpacked_size);
        at = entry.end();
    }
    if (images.empty())
        return;
    std::sort(images.begin(), images.end());
    // Neighbours were nearly always compiled alike.
    std::size_t kind = modules_.empty() ? 0 : modules_.back().kind;
    if (modules_.empty() || kinds_[kind].role != role || kinds_[kind].images != images)
        kind = kind_index_.try_emplace({role, images}, kinds_.size()).first->second;
    if (kind == kinds_.size())
        kinds_.push_back({.images = std::move(images), .role = role});
    ++kinds_[kind].count;
    modules_.push_back({extent, smallest, kind});
}

void FatbinScanner::finish(bool every_module) {
    std::vector<ModuleGroup> real = kinds_;
    std::vector<ModuleGroup> stubs = kinds_;
    const Module* smallest = nullptr;
    for (const Module& module : modules_) {
        // In a large file, one real module settles its group.
        const bool matters =
            modules_.size() <= small_file_modules || (every_module && real[module.kind].extents.empty());
        const auto contents =
            matters && module.smallest_image <= largest_link_stub ? open_module(file_, module.extent) : std::nullopt;
        (contents && contents->empty ? stubs : real)[module.kind].extents.push_back(module.extent);
        if (smallest == nullptr || module.smallest_image < smallest->smallest_image)
            smallest = &module;
    }
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (const Image& image : kinds_[kind].images) {
            if (kinds_[kind].role != ModuleRole::relocatable && image.kind != ImageKind::other)
                code_.images[image.name()] += kinds_[kind].count;
        }
        stubs[kind].empty = true;
        for (ModuleGroup* group : {&real[kind], &stubs[kind]}) {
            group->count = static_cast<int>(group->extents.size());
            group->images.erase(std::unique(group->images.begin(), group->images.end()), group->images.end());
            if (group->count > 0)
                code_.groups.push_back(std::move(*group));
        }
    }
    if (smallest != nullptr && smallest->smallest_image <= std::uint64_t{4} << 20) {
        if (const auto contents = open_module(file_, smallest->extent))
            code_.toolkit = contents->toolkit;
    }
}

Strings module_kernels(const ByteSource& file, Extent module) {
    auto contents = open_module(file, module);
    return contents ? std::move(contents->kernels) : Strings();
}

}  // namespace triage
