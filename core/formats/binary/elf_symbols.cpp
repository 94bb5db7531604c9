#include "core/formats/binary/elf_symbols.h"

#include <algorithm>

#include "core/base/containers.h"

namespace triage {
namespace {

constexpr std::uint16_t hidden_version = 0x8000;
constexpr std::uint16_t first_named_version = 2;
/// Symbols can share one name, so this bounds the work that a small damaged file can cause.
constexpr std::size_t most_name_bytes = std::size_t{256} << 20;

bool is_exported(const ElfSymbol& symbol) {
    return symbol.defined() && symbol.binding != ElfSymbol::local_binding;
}

}  // namespace

ElfSymbol read_elf_symbol(const ByteView& table, const ByteView& strings, std::size_t index, bool wide) {
    const ByteView entry = table.slice(index * elf_symbol_size(wide), elf_symbol_size(wide));
    const std::uint8_t info = entry.u8(wide ? 4 : 12);
    return {.name = strings.c_string(entry.u32(0)),
            .value = entry.word(wide ? 8 : 4, wide),
            .section = entry.u16(wide ? 6 : 14),
            .type = static_cast<std::uint8_t>(info & 0xF),
            .binding = static_cast<std::uint8_t>(info >> 4),
            .other = entry.u8(wide ? 5 : 13)};
}

std::uint32_t gnu_hash(std::string_view name) {
    std::uint32_t hash = 5381;
    for (const char c : name)
        hash = hash * 33 + static_cast<unsigned char>(c);
    return hash;
}

void DynamicSymbols::finish() {
    const std::size_t entry_size = elf_symbol_size(wide);
    const std::size_t count = table.data.size() / entry_size;
    if (count > 0 && !strings.data.ends_with('\0'))
        strings.view().fail(strings.data.size());
    const ByteView entries = table.view();
    std::size_t name_bytes = 0;
    for (std::uint32_t index = 0; index < count; ++index) {
        if (entries.u32(index * entry_size) >= strings.data.size() || name_bytes > most_name_bytes)
            entries.fail(index * entry_size);
        const bool defined = entries.u16(index * entry_size + (wide ? 6 : 14)) != 0;
        if (defined && !hash_table.data.empty())
            continue;
        const ElfSymbol symbol = at(index);
        name_bytes += symbol.name.size();
        if (defined)
            sorted_hashes_.emplace_back(gnu_hash(symbol.name), index);
        else if (symbol.binding == 1 && !symbol.name.empty())
            imports_.push_back(import_at(index));
    }
    std::sort(sorted_hashes_.begin(), sorted_hashes_.end());
    count_ = count;
}

void DynamicSymbols::add_copied(std::uint32_t index) {
    if (index < count_ && at(index).binding != ElfSymbol::weak_binding)
        imports_.push_back(import_at(index));
}

ElfSymbol DynamicSymbols::at(std::size_t index) const {
    return read_elf_symbol(table.view(), strings.view(), index, wide);
}

std::uint16_t DynamicSymbols::version_index(std::size_t index) const {
    return 2 * index + 2 <= version_indices.data.size() ? version_indices.view().u16(2 * index) : 1;
}

ElfImport DynamicSymbols::import_at(std::uint32_t index) const {
    const std::string_view name = at(index).name;
    const std::size_t version = version_index(index) & ~hidden_version;
    const bool named = version >= first_named_version && version < versions.size() && !versions[version].name.empty();
    return {name, gnu_hash(name), index, named ? &versions[version] : nullptr};
}

template <class Accept>
bool DynamicSymbols::search(std::string_view name, std::uint32_t hash, Accept accept) const {
    const auto matches = [&](std::size_t index) {
        const ElfSymbol symbol = at(index);
        return symbol.name == name && is_exported(symbol) && accept(index);
    };
    if (hash_table.data.empty() || count_ == 0) {
        auto entry = std::lower_bound(sorted_hashes_.begin(), sorted_hashes_.end(), std::pair(hash, 0U));
        for (; entry != sorted_hashes_.end() && entry->first == hash; ++entry) {
            if (matches(entry->second))
                return true;
        }
        return false;
    }
    const ByteView view = hash_table.view();
    const std::uint64_t bucket_count = view.u32(0);
    const std::uint64_t first_hashed = view.u32(4);
    const std::uint64_t buckets = 16 + std::uint64_t{view.u32(8)} * (wide ? 8 : 4);
    const std::uint64_t chains = buckets + 4 * bucket_count;
    std::uint64_t index = bucket_count > 0 ? view.u32(buckets + 4 * (hash % bucket_count)) : 0;
    for (; index != 0 && index >= first_hashed && index < count_; ++index) {
        const std::uint64_t at = chains + 4 * (index - first_hashed);
        const std::uint32_t chained = at + 4 <= view.size() ? view.u32(at) : 1;
        if ((chained | 1) == (hash | 1) && matches(index))
            return true;
        if ((chained & 1) != 0)
            break;
    }
    return false;
}

bool DynamicSymbols::defines(const ElfImport& wanted) const {
    return search(wanted.name, wanted.hash, [&](std::size_t index) {
        const std::size_t version = version_index(index) & ~hidden_version;
        const bool hidden = (version_index(index) & hidden_version) != 0;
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
        found = at(index);
        return true;
    });
    return found;
}

std::vector<ElfSymbol> DynamicSymbols::exports() const {
    std::vector<ElfSymbol> found;
    for (std::size_t index = 0; index < count_; ++index) {
        if (const ElfSymbol symbol = at(index); is_exported(symbol))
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
