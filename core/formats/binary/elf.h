#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/formats/binary/elf_symbols.h"
#include "core/formats/binary/sections.h"

namespace triage {

struct ElfSection : Section {
    std::uint32_t type = 0;
    std::uint32_t link = 0;
};

/// What ld.so reads of an ELF file, plus its section list.
struct Elf {
    enum Type : std::uint16_t { object = 1, executable = 2, shared = 3, core = 4 };
    enum OsAbi : std::uint8_t { system_v = 0, gnu = 3 };
    static constexpr std::uint16_t cuda_machine = 190;

    bool wide = true;
    bool big_endian = false;  ///< Nothing beyond the header is read then.
    std::uint8_t os_abi = 0;
    std::uint16_t type = 0;
    std::uint16_t machine = 0;
    std::vector<Section> segments;
    std::vector<Section> writable_segments;
    std::vector<Section> sections;

    std::string interpreter;
    std::string soname;
    Strings needed;
    std::optional<std::string> rpath;
    std::optional<std::string> runpath;
    bool binds_now = false;
    bool skips_default_folders = false;
    bool position_independent_executable = false;
    Section call_relocations;
    std::size_t relocation_size = 0;
    DynamicSymbols symbols;

    std::string machine_name() const;
    bool is_program() const;
};

inline constexpr std::string_view elf_magic = "\177ELF";

/// A cubin is an ELF file whose machine is the GPU.
bool is_cubin(const ByteView& start);

/// Fills `elf` as far as the file is sound, then throws FormatError. It may keep `lasting`, for its StringTable.
void read_elf(const ByteSource& file, Elf& elf, const Progress& progress,
              const std::shared_ptr<const ByteSource>& lasting = nullptr);

std::vector<ElfSection> read_elf_sections(const ByteSource& file);

}  // namespace triage
