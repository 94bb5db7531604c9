#include "core/formats/binary/elf_dynamic.h"

#include <algorithm>
#include <map>

#include "core/base/containers.h"
#include "core/formats/binary/elf_layout.h"

namespace triage {
namespace {

using namespace elf_layout;

constexpr std::size_t most_dynamic_bytes = 1 << 20;
constexpr std::size_t longest_name = 1 << 16;
constexpr std::size_t longest_dynamic_string = 4096;

struct Relocation {
    std::uint32_t symbol;
    std::uint32_t type;
};

Relocation relocation_at(const ByteView& table, std::size_t at, bool wide) {
    const Rel& rel = wide ? rel64 : rel32;
    const std::uint64_t info = table.word(at + rel.r_info, wide);
    return {static_cast<std::uint32_t>(info >> rel.type_bits),
            static_cast<std::uint32_t>(info & ((std::uint64_t{1} << rel.type_bits) - 1))};
}

/// The relocation by which a program copies a library's variable into itself. Zero for an unknown machine.
std::uint32_t copy_relocation_of(std::uint16_t machine) {
    static const std::map<std::uint16_t, std::uint32_t> types{{em_386, r_386_copy},     {em_x86_64, r_x86_64_copy},
                                                              {em_arm, r_arm_copy},     {em_aarch64, r_aarch64_copy},
                                                              {em_ppc64, r_ppc64_copy}, {em_riscv, r_riscv_copy}};
    return value_of(types, machine);
}

class DynamicReader {
public:
    DynamicReader(const ByteSource& file, Elf& elf, const Progress& progress)
        : file_(file), elf_(elf), symbols_(elf.symbols), progress_(progress) {}

    void read(const Section& segment, const std::shared_ptr<const ByteSource>& lasting) {
        const Chunk entries =
            file_.read(segment.offset, std::min<std::uint64_t>(segment.size, most_dynamic_bytes), ".dynamic");
        // patchelf moves the segment to the end of the file. A file of debug data lists it without holding it.
        if (const Section* section = section_named(elf_.sections, ".dynamic");
            is_all_zeros(entries.data) && (section == nullptr || section->size > 0))
            entries.view().fail(0);
        const std::size_t word = word_size(elf_.wide);
        std::vector<std::uint64_t> needed_names;
        for (std::size_t at = 0; at + 2 * word <= entries.data.size(); at += 2 * word) {
            const std::uint64_t tag = entries.view().word(at, elf_.wide);
            if (tag == dt_null)
                break;
            tags_[tag] = entries.view().word(at + word, elf_.wide);
            if (tag == dt_needed)
                needed_names.push_back(tags_[tag]);
        }
        if (!tags_.contains(dt_strtab))
            return;
        symbols_.wide = elf_.wide;
        symbols_.strings.open(file_, offset(dt_strtab, ".dynstr"), value(dt_strsz), lasting);
        for (const std::uint64_t name : needed_names)
            elf_.needed.emplace_back(text(name).substr(0, longest_dynamic_string));
        read_options();
        read_versions();
        read_symbols();
        read_relocations();
    }

private:
    std::uint64_t value(DynamicTag tag) const { return value_of(tags_, tag); }

    std::string_view text(std::uint64_t at) const { return symbols_.strings.name_at(at).substr(0, longest_name); }

    /// Tags hold addresses in memory, and the segments say where those come from in the file.
    std::uint64_t offset(DynamicTag tag, const char* part) const {
        return section_from(elf_.segments, value(tag), part).offset;
    }

    Chunk table(DynamicTag tag, std::uint64_t size, const char* part) const {
        return file_.read(offset(tag, part), size, part);
    }

    void read_options() {
        if (tags_.contains(dt_soname))
            elf_.soname = text(value(dt_soname));
        if (tags_.contains(dt_runpath))
            elf_.runpath = text(value(dt_runpath));
        else if (tags_.contains(dt_rpath))
            elf_.rpath = text(value(dt_rpath));
        elf_.binds_now =
            tags_.contains(dt_bind_now) || (value(dt_flags) & df_bind_now) != 0 || (value(dt_flags_1) & df_1_now) != 0;
        elf_.skips_default_folders = (value(dt_flags_1) & df_1_nodeflib) != 0;
        elf_.position_independent_executable = (value(dt_flags_1) & df_1_pie) != 0;
    }

    void set_version(std::size_t index, const SymbolVersion& version) {
        index &= versym_version;
        if (++version_count_ > versym_version)
            throw FormatError(".gnu.version", 0);
        symbols_.versions.resize(std::max(symbols_.versions.size(), index + 1));
        symbols_.versions[index] = version;
    }

    /// The version tables do not state their size; they are small, so a guess is read and grown when short.
    template <class Parse>
    void read_unsized(DynamicTag tag, const char* part, Parse parse) {
        constexpr std::size_t usual_size = 2048;
        if (!tags_.contains(tag))
            return;
        try {
            parse(file_.read_some(offset(tag, part), usual_size, part).view());
        } catch (const FormatError&) {
            parse(file_.read_some(offset(tag, part), most_dynamic_bytes, part).view());
        }
    }

    void read_versions() {
        read_unsized(dt_verdef, ".gnu.version_d", [this](const ByteView& view) {
            using namespace verdef;
            for (std::uint64_t at = 0, step = 1; step != 0; at += step) {
                set_version(view.u16(at + vd_ndx), {.name = text(view.u32(at + view.u32(at + vd_aux) + vda_name))});
                step = view.u32(at + vd_next);
            }
        });
        read_unsized(dt_verneed, ".gnu.version_r", [this](const ByteView& view) {
            using namespace verneed;
            for (std::uint64_t at = 0, step = 1; step != 0; at += step) {
                for (std::uint64_t item = at + view.u32(at + vn_aux), next = 1; next != 0; item += next) {
                    set_version(view.u16(item + vna_other), {.name = text(view.u32(item + vna_name)),
                                                             .file = text(view.u32(at + vn_file)),
                                                             .weak = (view.u16(item + vna_flags) & ver_flg_weak) != 0});
                    next = view.u32(item + vna_next);
                }
                step = view.u32(at + vn_next);
            }
        });
    }

    /// The symbol count is stated nowhere: it is where the last hash chain ends.
    std::uint64_t read_gnu_hash() {
        using namespace gnu_table;
        constexpr std::size_t longest_chain_bytes = 4096;
        const std::uint64_t start = offset(dt_gnu_hash, ".gnu.hash");
        const GnuHashShape shape(file_.read(start, header_size, ".gnu.hash").view(), elf_.wide);
        const Chunk heads = file_.read(start + shape.buckets, shape.chains - shape.buckets, ".gnu.hash");
        std::uint64_t last = 0;
        for (std::size_t at = 0; at < heads.data.size(); at += entry_size)
            last = std::max<std::uint64_t>(last, heads.view().u32(at));
        if (last < shape.first_hashed || last == 0)
            return shape.first_hashed;
        const Chunk tail = file_.read_some(start + shape.chain_entry(last), longest_chain_bytes, ".gnu.hash");
        for (std::size_t at = 0; (tail.view().u32(at) & last_in_chain) == 0; at += entry_size)
            ++last;
        symbols_.hash_table = file_.read(start, shape.chain_entry(last + 1), ".gnu.hash");
        return last + 1;
    }

    void read_symbols() {
        if (!tags_.contains(dt_symtab))
            return;
        const std::size_t entry_size = elf_symbol_size(elf_.wide);
        std::uint64_t count = 0;
        if (tags_.contains(dt_gnu_hash))
            count = read_gnu_hash();
        else if (tags_.contains(dt_hash))
            count = table(dt_hash, classic_table::header_size, ".hash").view().u32(classic_table::nchain);
        // A file that exports nothing has an empty hash table, which says nothing of its imports.
        if (const Section* section = section_named(elf_.sections, ".dynsym"); section != nullptr && count <= 1)
            count = section->size / entry_size;
        symbols_.table = table(dt_symtab, count * entry_size, ".dynsym");
        if (tags_.contains(dt_versym))
            symbols_.version_indices = table(dt_versym, versym_size * count, ".gnu.version");
        symbols_.finish(progress_);
    }

    void read_relocations() {
        const Rel& rel = elf_.wide ? rel64 : rel32;
        const bool addends = tags_.contains(dt_rela) || value(dt_pltrel) == dt_rela;
        const std::size_t size = addends ? rel.rela_size : rel.rel_size;
        elf_.relocation_size = size;
        if (value(dt_pltrelsz) > 0)
            elf_.call_relocations = {.offset = offset(dt_jmprel, ".rela.plt"), .size = value(dt_pltrelsz)};

        // Relative relocations, which name no symbol, come first and are most of the table.
        const std::uint32_t copy = copy_relocation_of(elf_.machine);
        const std::uint64_t total = value(addends ? dt_relasz : dt_relsz);
        const std::uint64_t relative = value(addends ? dt_relacount : dt_relcount) * size;
        if (!elf_.is_program() || copy == 0 || relative >= total)
            return;
        const Chunk rest =
            file_.read(offset(addends ? dt_rela : dt_rel, ".rela.dyn") + relative, total - relative, ".rela.dyn");
        for (std::size_t at = 0; at + size <= rest.data.size(); at += size) {
            if (const Relocation entry = relocation_at(rest.view(), at, elf_.wide); entry.type == copy)
                symbols_.add_copied(entry.symbol);
        }
    }

    const ByteSource& file_;
    Elf& elf_;
    DynamicSymbols& symbols_;
    const Progress& progress_;
    std::map<std::uint64_t, std::uint64_t> tags_;
    std::size_t version_count_ = 0;
};

}  // namespace

void read_dynamic_segment(const ByteSource& file, const Section& segment, Elf& elf, const Progress& progress,
                          const std::shared_ptr<const ByteSource>& lasting) {
    DynamicReader(file, elf, progress).read(segment, lasting);
}

std::vector<bool> lazily_bound_symbols(const ByteSource& file, const Elf& elf) {
    if (elf.binds_now || elf.call_relocations.size == 0)
        return {};
    std::vector<bool> is_lazy(elf.symbols.size());
    const Chunk table = file.read_some(elf.call_relocations.offset, elf.call_relocations.size, ".rela.plt");
    for (std::size_t at = 0; at + elf.relocation_size <= table.data.size(); at += elf.relocation_size) {
        if (const std::uint32_t index = relocation_at(table.view(), at, elf.wide).symbol; index < is_lazy.size())
            is_lazy[index] = true;
    }
    return is_lazy;
}

}  // namespace triage
