#include "core/formats/binary/elf.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/formats/binary/elf_dynamic.h"
#include "core/formats/binary/elf_layout.h"

namespace triage {
namespace {

using namespace elf_layout;

constexpr std::size_t longest_path = 4096;
constexpr std::size_t longest_section_name = 64;

/// Returns the dynamic segment.
Section read_segments(const ByteSource& file, const ByteView& header, Elf& elf) {
    const bool wide = elf.wide;
    const Ehdr& ehdr = wide ? ehdr64 : ehdr32;
    const Phdr& phdr = wide ? phdr64 : phdr32;
    const std::size_t count = header.u16(ehdr.e_phnum);
    if (count > 0 && header.u16(ehdr.e_phentsize) != phdr.size)
        header.fail(ehdr.e_phentsize);
    const Chunk table = file.read(header.word(ehdr.e_phoff, wide), count * phdr.size, "program headers");
    Section dynamic;
    for (std::size_t at = 0; at < table.data.size(); at += phdr.size) {
        const ByteView entry = table.view().slice(at, phdr.size);
        const std::uint32_t type = entry.u32(Phdr::p_type);
        const Section segment{.address = entry.word(phdr.p_vaddr, wide),
                              .offset = entry.word(phdr.p_offset, wide),
                              .size = entry.word(phdr.p_filesz, wide)};
        if (type == pt_load && (entry.u32(phdr.p_flags) & pf_w) != 0)
            elf.writable_segments.push_back(segment);
        if (type == pt_load)
            elf.segments.push_back(segment);
        else if (type == pt_dynamic)
            dynamic = segment;
        else if (type == pt_interp && segment.size > 0)
            elf.interpreter = file.read_some(segment.offset, longest_path, ".interp").view().c_string(0);
    }
    return dynamic;
}

/// ld.so does without the sections, so their damage is returned and the reading goes on.
std::optional<FormatError> read_sections(const ByteSource& file, Elf& elf) {
    try {
        bool cut_off = false;
        for (const ElfSection& section : read_elf_sections(file)) {
            elf.sections.push_back(section);
            cut_off = cut_off || (section.type != sht_null && section.reaches_past(file.size()));
        }
        return cut_off ? std::optional(FormatError("section headers", file.size())) : std::nullopt;
    } catch (const FormatError& error) {
        return FormatError("section headers", error.offset());
    }
}

/// Names of sections and tools follow the segments. If those are zeros as well as the section table after them,
/// the zeros began inside a segment.
void require_no_zero_tail(const ByteSource& file, const Elf& elf) {
    constexpr std::size_t fewest_zeros = 256;
    constexpr std::size_t sample_size = 4096;
    std::uint64_t end = 0;
    for (const Section& segment : elf.segments)
        end = std::max(end, segment.offset + segment.size);
    const std::string after_segments = file.read_some(end, sample_size, "PT_LOAD").data;
    if (after_segments.size() >= fewest_zeros && is_all_zeros(after_segments))
        throw FormatError("PT_LOAD", end);
}

}  // namespace

std::string Elf::machine_name() const {
    switch (machine) {
        case em_386:
            return "x86";
        case em_x86_64:
            return wide ? "x86-64" : "x32";
        case em_arm:
            return "arm";
        case em_aarch64:
            return "arm64";
        case em_ppc64:
            return "ppc64";
        case em_riscv:
            return "riscv";
        default:
            return "ELF machine " + std::to_string(machine);
    }
}

bool Elf::is_program() const {
    return type == executable || position_independent_executable || (!interpreter.empty() && soname.empty());
}

bool is_cubin(const ByteView& start) {
    return start.size() >= Ehdr::e_machine + sizeof(Elf::machine) && start.u16(Ehdr::e_machine) == Elf::cuda_machine;
}

std::vector<ElfSection> read_elf_sections(const ByteSource& file) {
    const Chunk header_bytes = file.read_some(0, Ehdr::largest_size, "ELF header");
    const ByteView header = header_bytes.view();
    const bool wide = header.u8(ei_class) == elfclass64;
    const Ehdr& ehdr = wide ? ehdr64 : ehdr32;
    const Shdr& shdr = wide ? shdr64 : shdr32;
    const std::size_t count = header.u16(ehdr.e_shnum);
    if (count == 0)
        return {};
    const Chunk table = file.read(header.word(ehdr.e_shoff, wide), count * shdr.size, "section headers");
    // Only the first entry is ever blank, and the table is the last thing that a download brings.
    if (const std::size_t last = (count - 1) * shdr.size; last > 0 && is_all_zeros(table.view().bytes().substr(last)))
        table.view().fail(last);
    const auto section_at = [&](std::size_t index) {
        const ByteView entry = table.view().slice(index * shdr.size, shdr.size);
        ElfSection section{.type = entry.u32(Shdr::sh_type), .link = entry.u32(shdr.sh_link)};
        section.address = entry.word(shdr.sh_addr, wide);
        section.offset = entry.word(shdr.sh_offset, wide);
        section.size = section.type == sht_nobits ? 0 : entry.word(shdr.sh_size, wide);
        return section;
    };
    const ElfSection names_section = section_at(header.u16(ehdr.e_shstrndx));
    const Chunk names = file.read(names_section.offset, names_section.size, ".shstrtab");
    std::vector<ElfSection> sections;
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t name = table.view().u32(index * shdr.size + Shdr::sh_name);
        const std::string_view rest =
            names.view().bytes().substr(std::min(name, names.data.size()), longest_section_name);
        sections.emplace_back(section_at(index)).name = rest.substr(0, rest.find('\0'));
    }
    return sections;
}

void read_elf(const ByteSource& file, Elf& elf, const Progress& progress,
              const std::shared_ptr<const ByteSource>& lasting) {
    const Chunk header_bytes = file.read_some(0, Ehdr::largest_size, "ELF header");
    const ByteView header = header_bytes.view();
    if (header.u8(ei_class) != elfclass32 && header.u8(ei_class) != elfclass64)
        header.fail(ei_class);
    elf.wide = header.u8(ei_class) == elfclass64;
    elf.big_endian = header.u8(ei_data) == elfdata2msb;
    elf.os_abi = header.u8(ei_osabi);
    elf.type = header.u16(Ehdr::e_type);
    elf.machine = header.u16(Ehdr::e_machine);
    if (elf.big_endian || elf.machine == Elf::cuda_machine)
        return;

    const Section dynamic = read_segments(file, header, elf);
    const std::optional<FormatError> section_damage = read_sections(file, elf);
    if (any_of(elf.segments, [&file](const Section& segment) { return segment.reaches_past(file.size()); }))
        throw FormatError("PT_LOAD", file.size());
    if (section_damage)
        require_no_zero_tail(file, elf);
    if (dynamic.size > 0)
        read_dynamic_segment(file, dynamic, elf, progress, lasting);
    if (section_damage)
        throw FormatError(*section_damage);
}

}  // namespace triage
