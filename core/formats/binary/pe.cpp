#include "core/formats/binary/pe.h"

#include <algorithm>

#include "core/base/unicode.h"

namespace triage {
namespace {

enum Directory : std::size_t {
    exports = 0,
    imports = 1,
    resources = 2,
    load_config = 10,
    delay_imports = 13,
    managed = 14
};

constexpr std::size_t most_imports = 500'000;
constexpr std::size_t most_name_bytes = std::size_t{64} << 20;
constexpr std::uint32_t version_resource = 16;
constexpr std::uint32_t manifest_resource = 24;

/// Reads by virtual address through a few cached pages, as the tables are scattered and tiny.
class ImageReader {
public:
    ImageReader(const ByteSource& file, Pe& pe) : file_(file), pe_(pe) {}

    void read() {
        read_headers();
        read_imports(imports, 20);
        read_exports();
        if (const std::uint32_t config = address_of(load_config); config != 0) {
            const std::size_t flags_at = pe_.wide ? 78 : 54;
            if (fetch(config, 4, "load configuration").u32(0) >= flags_at + 2)
                pe_.dependent_load_flags = fetch(config + flags_at, 2, "load configuration").u16(0);
        }
        try {
            read_imports(delay_imports, 32);
        } catch (const FormatError&) {
            // The loader never walks this table, and GNU's tools leave it without an end mark.
        }
        try {
            pe_.manifest = resource(manifest_resource, pe_.is_dll ? 2 : 1);
            read_version(resource(version_resource, 1));
        } catch (const FormatError&) {
            // Windows loads a file whose resources are odd, and packers leave many such.
        }
        if (pe_.end_of_sections > file_.size())
            throw FormatError("sections", file_.size());
    }

private:
    void read_headers() {
        const std::uint64_t start = file_.read(0x3C, 4, "DOS header").view().u32(0);
        const Chunk coff = file_.read(start, 24, "PE header");
        pe_.machine = coff.view().u16(4);
        pe_.is_dll = (coff.view().u16(22) & 0x2000) != 0;
        const Chunk optional = file_.read(start + 24, coff.view().u16(20), "optional header");
        const ByteView header = optional.view();
        pe_.wide = header.u16(0) == 0x20B;
        pe_.image_base = header.word(pe_.wide ? 24 : 28, pe_.wide);
        pe_.is_native_subsystem = header.u16(68) == 1;
        const std::size_t first = pe_.wide ? 112 : 96;
        for (std::size_t i = 0; i < std::min(header.u32(first - 4), 16U); ++i)
            directories_.push_back({.address = header.u32(first + 8 * i), .size = header.u32(first + 8 * i + 4)});
        pe_.is_managed = address_of(managed) != 0;

        const Chunk table =
            file_.read(start + 24 + optional.data.size(), std::size_t{40} * coff.view().u16(6), "section table");
        for (std::size_t at = 0; at < table.data.size(); at += 40) {
            const ByteView entry = table.view().slice(at, 40);
            const std::uint32_t stored = entry.u32(16);
            pe_.sections.push_back(
                {std::string(before(entry.bytes().substr(0, 8), {"\0", 1})), entry.u32(12), entry.u32(20), stored});
            if (stored > 0)
                pe_.end_of_sections = std::max(pe_.end_of_sections, std::uint64_t{entry.u32(20)} + stored);
        }
        mapped_ = pe_.sections;
        mapped_.resize(std::min<std::size_t>(mapped_.size(), 256));
        mapped_.push_back({.size = header.u32(60)});
    }

    std::uint32_t address_of(Directory directory) const {
        return directory < directories_.size() ? static_cast<std::uint32_t>(directories_[directory].address) : 0;
    }

    /// At least `length` bytes, valid until the next call.
    ByteView fetch(std::uint64_t address, std::size_t length, const char* part) {
        constexpr std::uint64_t page = 16384;
        const std::uint64_t offset = section_from(mapped_, address, part).offset;
        if (pages_.size() > 256)
            pages_.clear();
        Chunk& chunk = pages_[offset / page];
        if (chunk.data.empty())
            chunk = file_.read_some(offset - offset % page, 2 * page, part);
        const ByteView view(chunk.data, part, chunk.offset);
        return view.slice(offset % page, std::max<std::size_t>(
                                             length, view.size() - std::min<std::size_t>(view.size(), offset % page)));
    }

    std::string text(std::uint64_t address, const char* part) {
        const ByteView view = fetch(address, 1, part);
        std::string found(view.c_string(0));
        if ((name_bytes_ += found.size()) > most_name_bytes)
            view.fail(0);
        return found;
    }

    Chunk table(std::uint64_t address, std::uint64_t size, const char* part) const {
        return size == 0 ? Chunk() : file_.read(section_from(mapped_, address, part).offset, size, part);
    }

    void read_imports(Directory directory, std::size_t entry_size) {
        const bool delayed = directory == delay_imports;
        const char* part = delayed ? "delay import table" : "import table";
        for (std::uint64_t at = address_of(directory); at != 0; at += entry_size) {
            const ByteView entry = fetch(at, entry_size, part);
            const std::uint32_t name = entry.u32(delayed ? 4 : 12);
            if (name == 0 || (!delayed && entry.u32(16) == 0))
                return;
            // The oldest delay tables hold full addresses.
            const std::uint64_t base = delayed && (entry.u32(0) & 1) == 0 && !pe_.wide ? pe_.image_base : 0;
            const std::uint32_t thunks = delayed || entry.u32(0) == 0 ? entry.u32(16) : entry.u32(0);
            PeImport import{.dll = text(name - base, part), .delayed = delayed};
            read_thunks(thunks - base, base, import, part);
            if (!import.symbols.empty())
                pe_.imports.push_back(std::move(import));
        }
    }

    void read_thunks(std::uint64_t address, std::uint64_t base, PeImport& import, const char* part) {
        const std::size_t size = pe_.wide ? 8 : 4;
        for (;; address += size) {
            const ByteView view = fetch(address, size, part);
            const std::uint64_t thunk = view.word(0, pe_.wide);
            if (++import_count_ > most_imports)
                view.fail(0);
            if (thunk == 0)
                return;
            const bool by_ordinal = thunk >> (8 * size - 1) != 0;
            import.symbols.push_back(by_ordinal ? "#" + std::to_string(thunk & 0xFFFF) : text(thunk - base + 2, part));
        }
    }

    void read_exports() {
        const char* part = "export table";
        if (address_of(exports) == 0)
            return;
        const Section directory = directories_[exports];
        const Chunk header_bytes = table(directory.address, 40, part);
        const ByteView header = header_bytes.view();
        const std::uint32_t base = header.u32(16);
        const std::uint64_t name_count = std::min(header.u32(24), 1U << 20);
        const Chunk addresses = table(header.u32(28), std::uint64_t{4} * std::min(header.u32(20), 1U << 16), part);
        const Chunk names = table(header.u32(32), 4 * name_count, part);
        const Chunk indices = table(header.u32(36), 2 * name_count, part);
        for (std::uint32_t i = 0; i < addresses.data.size() / 4; ++i) {
            const std::uint32_t address = addresses.view().u32(std::size_t{4} * i);
            const bool forwarded = address >= directory.address && address - directory.address < directory.size;
            if (address != 0)
                pe_.exports.emplace_hint(pe_.exports.end(), base + i, forwarded ? text(address, part) : "");
        }
        for (std::size_t i = 0; i < name_count; ++i)
            pe_.export_names.emplace(text(names.view().u32(4 * i), part), base + indices.view().u16(2 * i));
    }

    /// The offset that a directory of the resource tree holds for an id; zero takes the first entry.
    std::optional<std::uint32_t> resource_child(std::uint32_t directory, std::uint32_t id) {
        const std::uint64_t address = std::uint64_t{address_of(resources)} + directory;
        const ByteView header = fetch(address, 16, "resources");
        const std::size_t count = std::size_t{header.u16(12)} + header.u16(14);
        for (std::size_t i = 0; i < count; ++i) {
            if (const ByteView entry = fetch(address + 16 + 8 * i, 8, "resources"); id == 0 || entry.u32(0) == id)
                return entry.u32(4) & 0x7FFFFFFF;
        }
        return std::nullopt;
    }

    std::string resource(std::uint32_t type, std::uint32_t id) {
        std::optional<std::uint32_t> at = address_of(resources) != 0 ? std::optional(0U) : std::nullopt;
        for (const std::uint32_t wanted : {type, id, 0U})
            at = at ? resource_child(*at, wanted) : at;
        if (!at)
            return {};
        const ByteView entry = fetch(std::uint64_t{address_of(resources)} + *at, 8, "resources");
        return table(entry.u32(0), std::min(entry.u32(4), 1U << 20), "resources").data;
    }

    void read_version(const std::string& block) {
        const ByteView view(block, "version resource");
        if (block.size() >= 56 && view.u32(40) == 0xFEEF04BD) {
            pe_.file_version = join({std::to_string(view.u16(50)), std::to_string(view.u16(48)),
                                     std::to_string(view.u16(54)), std::to_string(view.u16(52))},
                                    ".");
        }
        const std::string strings = utf16_to_utf8(block);
        const Strings after_key = words(after(strings, "FileDescription"), {"\0", 1});
        if (!after_key.empty())
            pe_.description = after_key.front();
    }

    const ByteSource& file_;
    Pe& pe_;
    std::vector<Section> directories_;
    std::vector<Section> mapped_;
    std::map<std::uint64_t, Chunk> pages_;
    std::size_t import_count_ = 0;
    std::size_t name_bytes_ = 0;
};

}  // namespace

std::string Pe::machine_name() const {
    switch (machine) {
        case 0x14C:
            return "x86";
        case 0x8664:
            return "x86-64";
        case 0x1C0:
        case 0x1C4:
            return "arm";
        case 0xAA64:
            return "arm64";
        default:
            return "PE machine 0x" + hex(machine);
    }
}

const std::string* Pe::find_export(const std::string& symbol) const {
    const auto named = export_names.find(symbol);
    if (named == export_names.end() && !symbol.starts_with('#'))
        return nullptr;
    const auto found = exports.find(named != export_names.end() ? named->second
                                                                : static_cast<std::uint32_t>(to_int(symbol.substr(1))));
    return found == exports.end() ? nullptr : &found->second;
}

bool is_pe(const ByteSource& file) {
    const Chunk dos = file.read_some(0, 64, "DOS header");
    if (!dos.data.starts_with("MZ") || !contains(dos.data, {"\0", 1}))
        return false;
    // A file that ends before its PE header is a damaged PE, not something else.
    const std::string signature = dos.data.size() < 64 ? "" : file.read_some(dos.view().u32(0x3C), 4, "PE header").data;
    return signature.size() < 4 || signature == std::string_view("PE\0\0", 4);
}

void read_pe(const ByteSource& file, Pe& pe) {
    ImageReader(file, pe).read();
}

}  // namespace triage
