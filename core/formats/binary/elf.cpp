#include "core/formats/binary/elf.h"

#include <algorithm>
#include <map>

#include "core/base/containers.h"

namespace triage {
namespace {

enum Tag : std::uint64_t {
    needed = 1,
    call_relocations_size = 2,
    classic_hash = 4,
    string_table = 5,
    symbol_table = 6,
    rela = 7,
    rela_size = 8,
    string_table_size = 10,
    soname = 14,
    rpath = 15,
    rel = 17,
    rel_size = 18,
    call_relocation_kind = 20,
    call_relocations = 23,
    bind_now = 24,
    runpath = 29,
    flags = 30,
    gnu_hash_table = 0x6ffffef5,
    version_indices = 0x6ffffff0,
    relative_rela_count = 0x6ffffff9,
    relative_rel_count = 0x6ffffffa,
    flags_1 = 0x6ffffffb,
    version_definitions = 0x6ffffffc,
    version_needs = 0x6ffffffe,
};

constexpr std::size_t most_dynamic_bytes = 1 << 20;
constexpr std::size_t longest_name = 1 << 16;
constexpr std::uint32_t no_bits_section = 8;

struct MachineKind {
    std::uint16_t number;
    const char* name;
    std::uint32_t copy_relocation;
};

constexpr std::initializer_list<MachineKind> machines{{3, "x86", 5},        {62, "x86-64", 5}, {40, "arm", 20},
                                                      {183, "arm64", 1024}, {21, "ppc64", 19}, {243, "riscv", 4}};

const MachineKind* machine_kind(std::uint16_t number) {
    return find_first(machines, [number](const MachineKind& kind) { return kind.number == number; });
}

struct Relocation {
    std::uint32_t symbol;
    std::uint32_t type;
};

Relocation relocation_at(const ByteView& table, std::size_t at, bool wide) {
    if (wide)
        return {table.u32(at + 12), table.u32(at + 8)};
    return {table.u32(at + 4) >> 8, table.u8(at + 4)};
}

/// Reads through the dynamic segment, as ld.so does: section headers may be stripped.
class DynamicReader {
public:
    DynamicReader(const ByteSource& file, Elf& elf) : file_(file), elf_(elf), symbols_(elf.symbols) {}

    void read(const Section& segment) {
        const Chunk entries =
            file_.read(segment.offset, std::min<std::uint64_t>(segment.size, most_dynamic_bytes), ".dynamic");
        const std::size_t word = elf_.wide ? 8 : 4;
        std::vector<std::uint64_t> needed_names;
        for (std::size_t at = 0; at + 2 * word <= entries.data.size(); at += 2 * word) {
            const std::uint64_t tag = entries.view().word(at, elf_.wide);
            if (tag == 0)
                break;
            tags_[tag] = entries.view().word(at + word, elf_.wide);
            if (tag == needed)
                needed_names.push_back(tags_[tag]);
        }
        if (!tags_.contains(string_table))
            return;
        symbols_.wide = elf_.wide;
        symbols_.strings = table(string_table, value(string_table_size), ".dynstr");
        for (const std::uint64_t name : needed_names)
            elf_.needed.emplace_back(text(name).substr(0, 4096));
        read_options();
        read_versions();
        read_symbols();
        read_relocations();
    }

private:
    std::uint64_t value(Tag tag) const { return value_of(tags_, tag); }

    std::string_view text(std::uint64_t at) const {
        return symbols_.strings.view().c_string(at).substr(0, longest_name);
    }

    std::uint64_t offset(Tag tag, const char* part) const {
        return section_from(elf_.segments, value(tag), part).offset;
    }

    Chunk table(Tag tag, std::uint64_t size, const char* part) const {
        return file_.read(offset(tag, part), size, part);
    }

    void read_options() {
        if (tags_.contains(soname))
            elf_.soname = text(value(soname));
        if (tags_.contains(runpath))
            elf_.runpath = text(value(runpath));
        else if (tags_.contains(rpath))
            elf_.rpath = text(value(rpath));
        elf_.binds_now = tags_.contains(bind_now) || (value(flags) & 0x8) != 0 || (value(flags_1) & 0x1) != 0;
        elf_.skips_default_folders = (value(flags_1) & 0x800) != 0;
        elf_.position_independent_executable = (value(flags_1) & 0x8000000) != 0;
    }

    void set_version(std::size_t index, const SymbolVersion& version) {
        index &= 0x7FFF;
        if (++version_count_ > 0x7FFF)
            throw FormatError(".gnu.version", 0);
        symbols_.versions.resize(std::max(symbols_.versions.size(), index + 1));
        symbols_.versions[index] = version;
    }

    /// The version tables do not state their size; they are small, so a guess is read and grown when short.
    template <class Parse>
    void read_unsized(Tag tag, const char* part, Parse parse) {
        if (!tags_.contains(tag))
            return;
        try {
            parse(file_.read_some(offset(tag, part), 2048, part).view());
        } catch (const FormatError&) {
            parse(file_.read_some(offset(tag, part), most_dynamic_bytes, part).view());
        }
    }

    void read_versions() {
        read_unsized(version_definitions, ".gnu.version_d", [this](const ByteView& view) {
            for (std::uint64_t at = 0, step = 1; step != 0; at += step) {
                set_version(view.u16(at + 4), {.name = text(view.u32(at + view.u32(at + 12)))});
                step = view.u32(at + 16);
            }
        });
        read_unsized(version_needs, ".gnu.version_r", [this](const ByteView& view) {
            for (std::uint64_t at = 0, step = 1; step != 0; at += step) {
                for (std::uint64_t item = at + view.u32(at + 8), next = 1; next != 0; item += next) {
                    set_version(view.u16(item + 6),
                                {text(view.u32(item + 8)), text(view.u32(at + 4)), (view.u16(item + 4) & 2) != 0});
                    next = view.u32(item + 12);
                }
                step = view.u32(at + 12);
            }
        });
    }

    /// The symbol count is stated nowhere: it is where the last hash chain ends.
    std::uint64_t read_gnu_hash() {
        const std::uint64_t start = offset(gnu_hash_table, ".gnu.hash");
        const Chunk header = file_.read(start, 16, ".gnu.hash");
        const std::uint64_t first_hashed = header.view().u32(4);
        const std::uint64_t buckets = 16 + std::uint64_t{header.view().u32(8)} * (elf_.wide ? 8 : 4);
        const std::uint64_t chains = buckets + std::uint64_t{4} * header.view().u32(0);
        const Chunk heads = file_.read(start + buckets, chains - buckets, ".gnu.hash");
        std::uint64_t last = 0;
        for (std::size_t at = 0; at < heads.data.size(); at += 4)
            last = std::max<std::uint64_t>(last, heads.view().u32(at));
        if (last < first_hashed || last == 0)
            return first_hashed;
        const Chunk tail = file_.read_some(start + chains + 4 * (last - first_hashed), 4096, ".gnu.hash");
        for (std::size_t at = 0; (tail.view().u32(at) & 1) == 0; at += 4)
            ++last;
        symbols_.hash_table = file_.read(start, chains + 4 * (last + 1 - first_hashed), ".gnu.hash");
        return last + 1;
    }

    void read_symbols() {
        if (!tags_.contains(symbol_table))
            return;
        const std::size_t entry_size = elf_symbol_size(elf_.wide);
        std::uint64_t count = 0;
        if (tags_.contains(gnu_hash_table))
            count = read_gnu_hash();
        else if (tags_.contains(classic_hash))
            count = table(classic_hash, 8, ".hash").view().u32(4);
        // A file that exports nothing has an empty hash table, which says nothing of its imports.
        if (const Section* section = section_named(elf_.sections, ".dynsym"); section != nullptr && count <= 1)
            count = section->size / entry_size;
        symbols_.table = table(symbol_table, count * entry_size, ".dynsym");
        if (tags_.contains(version_indices))
            symbols_.version_indices = table(version_indices, 2 * count, ".gnu.version");
        symbols_.finish();
    }

    void read_relocations() {
        const bool addends = tags_.contains(rela) || value(call_relocation_kind) == rela;
        const std::size_t size = std::size_t{elf_.wide ? 8U : 4U} * (addends ? 3 : 2);
        elf_.relocation_size = size;
        if (value(call_relocations_size) > 0)
            elf_.call_relocations = {.offset = offset(call_relocations, ".rela.plt"),
                                     .size = value(call_relocations_size)};

        const MachineKind* machine = machine_kind(elf_.machine);
        const std::uint64_t total = value(addends ? rela_size : rel_size);
        const std::uint64_t relative = value(addends ? relative_rela_count : relative_rel_count) * size;
        if (!elf_.is_program() || machine == nullptr || relative >= total)
            return;
        const Chunk rest =
            file_.read(offset(addends ? rela : rel, ".rela.dyn") + relative, total - relative, ".rela.dyn");
        for (std::size_t at = 0; at + size <= rest.data.size(); at += size) {
            if (const Relocation entry = relocation_at(rest.view(), at, elf_.wide);
                entry.type == machine->copy_relocation)
                symbols_.add_copied(entry.symbol);
        }
    }

    const ByteSource& file_;
    Elf& elf_;
    DynamicSymbols& symbols_;
    std::map<std::uint64_t, std::uint64_t> tags_;
    std::size_t version_count_ = 0;
};

/// Returns the dynamic segment.
Section read_segments(const ByteSource& file, const ByteView& header, Elf& elf) {
    const bool wide = elf.wide;
    const std::size_t entry_size = wide ? 56 : 32;
    const std::size_t count = header.u16(wide ? 56 : 44);
    if (count > 0 && header.u16(wide ? 54 : 42) != entry_size)
        header.fail(wide ? 54 : 42);
    const Chunk table = file.read(header.word(wide ? 32 : 28, wide), count * entry_size, "program headers");
    Section dynamic;
    for (std::size_t at = 0; at < table.data.size(); at += entry_size) {
        const ByteView entry = table.view().slice(at, entry_size);
        const Section segment{.address = entry.word(wide ? 16 : 8, wide),
                              .offset = entry.word(wide ? 8 : 4, wide),
                              .size = entry.word(wide ? 32 : 16, wide)};
        if (entry.u32(0) == 1)
            elf.segments.push_back(segment);
        else if (entry.u32(0) == 2)
            dynamic = segment;
        else if (entry.u32(0) == 3 && segment.size > 0)
            elf.interpreter = file.read_some(segment.offset, 4096, ".interp").view().c_string(0);
    }
    return dynamic;
}

}  // namespace

std::string Elf::machine_name() const {
    const MachineKind* kind = machine_kind(machine);
    if (kind == nullptr)
        return "ELF machine " + std::to_string(machine);
    return machine == 62 && !wide ? "x32" : kind->name;
}

bool Elf::is_program() const {
    return type == executable || position_independent_executable || (!interpreter.empty() && soname.empty());
}

std::vector<ElfSection> read_elf_sections(const ByteSource& file) {
    const Chunk header_bytes = file.read_some(0, 64, "ELF header");
    const ByteView header = header_bytes.view();
    const bool wide = header.u8(4) == 2;
    const std::size_t entry_size = wide ? 64 : 40;
    const std::size_t count = header.u16(wide ? 60 : 48);
    if (count == 0)
        return {};
    const Chunk table = file.read(header.word(wide ? 40 : 32, wide), count * entry_size, "section headers");
    const auto section_at = [&](std::size_t index) {
        const ByteView entry = table.view().slice(index * entry_size, entry_size);
        ElfSection section{.type = entry.u32(4), .link = entry.u32(wide ? 40 : 24)};
        section.address = entry.word(wide ? 16 : 12, wide);
        section.offset = entry.word(wide ? 24 : 16, wide);
        section.size = section.type == no_bits_section ? 0 : entry.word(wide ? 32 : 20, wide);
        return section;
    };
    const ElfSection names_section = section_at(header.u16(wide ? 62 : 50));
    const Chunk names = file.read(names_section.offset, names_section.size, ".shstrtab");
    std::vector<ElfSection> sections;
    for (std::size_t index = 0; index < count; ++index) {
        const std::string_view rest = names.view().bytes().substr(
            std::min<std::size_t>(table.view().u32(index * entry_size), names.data.size()), 64);
        sections.emplace_back(section_at(index)).name = rest.substr(0, rest.find('\0'));
    }
    return sections;
}

void read_elf(const ByteSource& file, Elf& elf) {
    const Chunk header_bytes = file.read_some(0, 64, "ELF header");
    const ByteView header = header_bytes.view();
    if (header.u8(4) != 1 && header.u8(4) != 2)
        header.fail(4);
    elf.wide = header.u8(4) == 2;
    elf.big_endian = header.u8(5) == 2;
    elf.os_abi = header.u8(7);
    elf.type = header.u16(16);
    elf.machine = header.u16(18);
    if (elf.big_endian || elf.machine == Elf::cuda_machine)
        return;

    const Section dynamic = read_segments(file, header, elf);
    std::optional<FormatError> section_damage;
    try {
        for (const ElfSection& section : read_elf_sections(file))
            elf.sections.push_back(section);
    } catch (const FormatError& error) {
        section_damage = error;
    }
    for (const Section& segment : elf.segments) {
        if (segment.size > 0 && (segment.offset > file.size() || segment.size > file.size() - segment.offset))
            throw FormatError("PT_LOAD", file.size());
    }
    if (dynamic.size > 0)
        DynamicReader(file, elf).read(dynamic);
    if (section_damage)
        throw FormatError("section headers", section_damage->offset());
}

std::vector<std::uint32_t> lazily_bound_symbols(const ByteSource& file, const Elf& elf) {
    std::vector<std::uint32_t> indices;
    if (elf.binds_now || elf.call_relocations.size == 0)
        return indices;
    const Chunk table = file.read_some(elf.call_relocations.offset, elf.call_relocations.size, ".rela.plt");
    for (std::size_t at = 0; at + elf.relocation_size <= table.data.size(); at += elf.relocation_size)
        indices.push_back(relocation_at(table.view(), at, elf.wide).symbol);
    std::sort(indices.begin(), indices.end());
    return indices;
}

}  // namespace triage
