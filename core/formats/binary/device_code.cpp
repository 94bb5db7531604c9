#include "core/formats/binary/device_code.h"

#include <utility>

#include "core/base/version.h"
#include "core/formats/binary/elf.h"
#include "core/formats/binary/elf_layout.h"
#include "core/formats/binary/fatbin_layout.h"

namespace triage {
namespace {

using namespace elf_layout;
using namespace fatbin_layout;

constexpr std::size_t most_kernels = 100'000;

/// Reads "90a".
void set_target(Image& image, std::string_view target) {
    const std::size_t end = std::min(target.find_first_not_of("0123456789"), target.size());
    image.sm = to_int(target.substr(0, end));
    if (target.substr(end).starts_with('a'))
        image.reach = FeatureSet::exact;
    else if (target.substr(end).starts_with('f'))
        image.reach = FeatureSet::family;
}

std::string toolkit_named_in(std::string_view text) {
    return Version(after(text, "Cuda compilation tools, release ")).text();
}

/// The linker's own bookkeeping, which an empty module has too.
bool is_reserved(std::string_view name) {
    return name.empty() || name.starts_with('.') || name.starts_with("__nv_") || name.starts_with("__U") ||
           name.starts_with('$');
}

void read_symbols(const ByteSource& file, const std::vector<ElfSection>& sections, const ElfSection& table, bool wide,
                  DeviceCode& code) {
    if (table.link >= sections.size())
        throw FormatError(".symtab", table.offset);
    const Chunk entries = file.read(table.offset, table.size, ".symtab");
    const Chunk names = file.read(sections[table.link].offset, sections[table.link].size, ".strtab");
    for (std::size_t i = 0; i < entries.data.size() / elf_symbol_size(wide) && code.kernels.size() < most_kernels;
         ++i) {
        const ElfSymbol symbol = read_elf_symbol(entries.view(), names.view(), i, wide);
        const bool function = symbol.type == ElfSymbol::function_type;
        if (!symbol.defined() ||
            !(function || symbol.type == ElfSymbol::object_type || symbol.type == cubin::object_symbol_type))
            continue;
        if (function && (symbol.other & cubin::kernel_entry_flag) != 0)
            code.kernels.emplace_back(symbol.name.substr(0, 4096));
        code.empty = code.empty && code.kernels.empty() && is_reserved(symbol.name);
    }
}

std::string_view strip_comment(std::string_view line) {
    return trim(before(line, "//"));
}

}  // namespace

DeviceCode read_cubin(std::string_view bytes) {
    const ByteView header(bytes, "cubin header");
    const bool wide = header.u8(ei_class) == elfclass64;
    const std::uint32_t flags = header.u32((wide ? ehdr64 : ehdr32).e_flags);
    const MemorySource file(bytes);
    const std::vector<ElfSection> sections = read_elf_sections(file);

    DeviceCode code;
    if (header.u8(ei_abiversion) < cubin::first_new_abi) {
        code.image.sm = static_cast<int>(flags & cubin::architecture_mask);
        code.image.reach = (flags & cubin::accelerated_flag) != 0 ? FeatureSet::exact : FeatureSet::portable;
        // 118 is CUDA 11.8; the oldest cubins have ELF's own 1 there.
        if (const std::uint32_t release = header.u32(Ehdr::e_version); release >= 50 && release < 1000)
            code.toolkit = capability_text(static_cast<int>(release));
    } else {
        code.image.sm = static_cast<int>(flags >> cubin::new_architecture_shift & cubin::architecture_mask);
    }
    bool symbols_read = false;
    for (const ElfSection& section : sections) {
        if (section.type == sht_symtab && !std::exchange(symbols_read, true)) {
            read_symbols(file, sections, section, wide, code);
        } else if (section.name == ".note.nv.tkinfo") {
            // From ELF ABI 8 on, only the recorded command line tells sm_90a from sm_90.
            const Chunk note = file.read_some(section.offset, std::min<std::uint64_t>(section.size, 4096), "tkinfo");
            if (std::string release = toolkit_named_in(note.data); !release.empty())
                code.toolkit = std::move(release);
            if (const std::string_view target = after(note.data, "-arch sm_");
                target.starts_with(std::to_string(code.image.sm)))
                set_target(code.image, target);
        }
    }
    return code;
}

DeviceCode read_ptx(std::string_view text, const Progress& progress) {
    DeviceCode code{.image = {.kind = ImageKind::ptx}, .toolkit = toolkit_named_in(text.substr(0, 1024))};
    for (std::string_view rest = text; !rest.empty() && code.kernels.size() < most_kernels;) {
        progress.throw_if_cancelled();
        const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size() - 1);
        const std::string_view line = strip_comment(rest.substr(0, end + 1));
        rest.remove_prefix(end + 1);
        if (!line.starts_with('.'))
            continue;
        if (line.starts_with(".version")) {
            const Version version(trim(after(line, ".version")));
            code.image.ptx_version = std::min(version.first(), 999) * 10 + std::min(version.second(), 9);
        }
        if (contains(line, ".target"))
            set_target(code.image, after(line, contains(line, "sm_") ? "sm_" : "compute_"));
        if (contains(line, ".entry"))
            code.kernels.emplace_back(trim(before(after(line, ".entry"), "(")).substr(0, 4096));
        for (const char* declaration : {".entry", ".func", ".global", ".const"})
            code.empty = code.empty && !contains(line, declaration);
    }
    if (code.image.sm == 0 || code.image.ptx_version == 0)
        throw FormatError(".target", 0);
    return code;
}

bool looks_like_ptx(std::string_view start) {
    for (bool in_comment = false; const std::string& raw : split(start, "\r\n")) {
        const std::string_view line = strip_comment(raw);
        if (in_comment || line.starts_with("/*"))
            in_comment = !contains(raw, "*/");
        else if (!line.empty())
            return line.starts_with(".version");
    }
    return false;
}

}  // namespace triage
