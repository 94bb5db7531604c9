#include "core/formats/binary/elf_symbols.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/formats/binary/elf_layout.h"

namespace triage {
namespace {

using namespace elf_layout;

constexpr std::uint16_t first_named_version = ver_ndx_global + 1;
/// Symbols can share one name, so this bounds the work that a small damaged file can cause.
constexpr std::size_t most_name_bytes = std::size_t{256} << 20;

bool is_exported(const ElfSymbol& symbol) {
    return symbol.defined() && symbol.binding != ElfSymbol::local_binding;
}

ElfSymbol read_unnamed_symbol(const ByteView& table, std::size_t index, bool wide) {
    const Sym& sym = wide ? sym64 : sym32;
    const ByteView entry = table.slice(index * sym.size, sym.size);
    const std::uint8_t info = entry.u8(sym.st_info);
    return {.value = entry.word(sym.st_value, wide),
            .section = entry.u16(sym.st_shndx),
            .type = static_cast<std::uint8_t>(info & 0xF),
            .binding = static_cast<std::uint8_t>(info >> 4),
            .other = entry.u8(sym.st_other)};
}

}  // namespace

std::size_t elf_symbol_size(bool wide) {
    return (wide ? sym64 : sym32).size;
}

ElfSymbol read_elf_symbol(const ByteView& table, const ByteView& strings, std::size_t index, bool wide) {
    ElfSymbol symbol = read_unnamed_symbol(table, index, wide);
    symbol.name = strings.c_string(table.u32(index * elf_symbol_size(wide) + Sym::st_name));
    return symbol;
}

GnuHashShape::GnuHashShape(const ByteView& header, bool wide)
    : bucket_count(header.u32(gnu_table::nbuckets)),
      first_hashed(header.u32(gnu_table::symoffset)),
      filter_words(header.u32(gnu_table::bloom_size)),
      filter_shift(header.u32(gnu_table::bloom_shift) % 32),
      buckets(gnu_table::header_size + std::uint64_t{filter_words} * word_size(wide)),
      chains(buckets + gnu_table::entry_size * std::uint64_t{bucket_count}) {}

bool GnuHashShape::may_hold(const ByteView& table, std::uint32_t hash, bool wide) const {
    if (filter_words == 0 || bucket_count == 0)
        return false;
    const unsigned log_of_bits = wide ? 6 : 5;
    const std::uint32_t bit_mask = (1U << log_of_bits) - 1;
    const std::uint64_t word =
        table.word(gnu_table::header_size + word_size(wide) * (hash >> log_of_bits & (filter_words - 1)), wide);
    return (word >> (hash & bit_mask) & word >> (hash >> filter_shift & bit_mask) & 1U) != 0;
}

std::uint64_t GnuHashShape::bucket_of(std::uint32_t hash) const {
    return buckets + gnu_table::entry_size * (hash % bucket_count);
}

std::uint64_t GnuHashShape::chain_entry(std::uint64_t symbol) const {
    return chains + gnu_table::entry_size * (symbol - first_hashed);
}

std::uint32_t gnu_hash(std::string_view name) {
    std::uint32_t hash = 5381;
    for (const char c : name)
        hash = hash * 33 + static_cast<unsigned char>(c);
    return hash;
}

void DynamicSymbols::finish(const Progress& progress) {
    const Sym& sym = wide ? sym64 : sym32;
    const std::size_t count = table.data.size() / sym.size;
    if (count > 0)
        strings.require_end();
    const ByteView entries = table.view();
    std::size_t name_bytes = 0;
    for (std::uint32_t index = 0; index < count; ++index) {
        progress.throw_if_cancelled();
        if (entries.u32(index * sym.size + Sym::st_name) >= strings.size() || name_bytes > most_name_bytes)
            entries.fail(index * sym.size);
        const bool defined = entries.u16(index * sym.size + sym.st_shndx) != shn_undef;
        if (defined && !hash_table.data.empty())
            continue;
        const std::string_view name =
            defined ? strings.whole().c_string(name_offset(index)) : strings.name_at(name_offset(index));
        name_bytes += name.size();
        if (defined)
            sorted_hashes_.emplace_back(gnu_hash(name), index);
        else if (unnamed_at(index).binding == ElfSymbol::global_binding && !name.empty())
            imports_.push_back(import_of(name, index));
    }
    std::sort(sorted_hashes_.begin(), sorted_hashes_.end());
    count_ = count;
    if (count > 0 && !hash_table.data.empty())
        shape_.emplace(hash_table.view(), wide);
}

void DynamicSymbols::add_copied(std::uint32_t index) {
    if (index < count_ && unnamed_at(index).binding != ElfSymbol::weak_binding)
        imports_.push_back(import_of(strings.name_at(name_offset(index)), index));
}

std::uint32_t DynamicSymbols::name_offset(std::size_t index) const {
    return table.view().u32(index * elf_symbol_size(wide) + Sym::st_name);
}

ElfSymbol DynamicSymbols::unnamed_at(std::size_t index) const {
    return read_unnamed_symbol(table.view(), index, wide);
}

std::uint16_t DynamicSymbols::version_index(std::size_t index) const {
    const std::size_t at = versym_size * index;
    return at + versym_size <= version_indices.data.size() ? version_indices.view().u16(at) : ver_ndx_global;
}

ElfImport DynamicSymbols::import_of(std::string_view name, std::uint32_t index) const {
    const std::size_t version = version_index(index) & versym_version;
    const bool named = version >= first_named_version && version < versions.size() && !versions[version].name.empty();
    return {name, gnu_hash(name), index, named ? &versions[version] : nullptr};
}

template <class Accept>
bool DynamicSymbols::search(std::string_view name, std::uint32_t hash, Accept accept) const {
    const auto matches = [&](std::size_t index) {
        return is_exported(unnamed_at(index)) && strings.has_name_at(name_offset(index), name) && accept(index);
    };
    if (!shape_) {
        auto entry = std::lower_bound(sorted_hashes_.begin(), sorted_hashes_.end(), std::pair(hash, 0U));
        for (; entry != sorted_hashes_.end() && entry->first == hash; ++entry) {
            if (matches(entry->second))
                return true;
        }
        return false;
    }
    const ByteView view = hash_table.view();
    const GnuHashShape& shape = *shape_;
    std::uint64_t index = shape.may_hold(view, hash, wide) ? view.u32(shape.bucket_of(hash)) : 0;
    for (; index != 0 && index >= shape.first_hashed && index < count_; ++index) {
        using gnu_table::last_in_chain;
        const std::uint64_t at = shape.chain_entry(index);
        const std::uint32_t chained = at + gnu_table::entry_size <= view.size() ? view.u32(at) : last_in_chain;
        if ((chained | last_in_chain) == (hash | last_in_chain) && matches(index))
            return true;
        if ((chained & last_in_chain) != 0)
            break;
    }
    return false;
}

bool DynamicSymbols::defines(const ElfImport& wanted) const {
    return search(wanted.name, wanted.hash, [&](std::size_t index) {
        const std::size_t version = version_index(index) & versym_version;
        const bool hidden = (version_index(index) & versym_hidden) != 0;
        // An unversioned reference takes the oldest version even where that is hidden.
        if (wanted.version == nullptr)
            return !hidden || version <= first_named_version;
        if (version < first_named_version)
            return !hidden;
        return version < versions.size() && versions[version].name == wanted.version->name;
    });
}

std::optional<ElfSymbol> DynamicSymbols::find(std::string_view name) const {
    std::optional<ElfSymbol> found;
    search(name, gnu_hash(name), [&](std::size_t index) {
        found = unnamed_at(index);
        return true;
    });
    return found;
}

std::vector<ElfSymbol> DynamicSymbols::exports() const {
    std::vector<ElfSymbol> found;
    const ByteView names = strings.whole();
    for (std::size_t index = 0; index < count_; ++index) {
        if (const ElfSymbol symbol = read_elf_symbol(table.view(), names, index, wide); is_exported(symbol))
            found.push_back(symbol);
    }
    return found;
}

bool DynamicSymbols::defines_version(std::string_view name) const {
    return any_of(versions,
                  [name](const SymbolVersion& version) { return version.file.empty() && version.name == name; });
}

bool DynamicSymbols::defines_any_version() const {
    return any_of(versions, [](const SymbolVersion& version) { return version.file.empty() && !version.name.empty(); });
}

}  // namespace triage
