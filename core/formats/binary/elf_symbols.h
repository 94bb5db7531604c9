#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/progress.h"
#include "core/formats/binary/string_table.h"

namespace triage {

struct ElfSymbol {
    std::string_view name;
    std::uint64_t value = 0;
    std::uint16_t section = 0;
    std::uint8_t type = 0;
    std::uint8_t binding = 0;
    std::uint8_t other = 0;

    static constexpr std::uint8_t object_type = 1;
    static constexpr std::uint8_t function_type = 2;
    static constexpr std::uint8_t local_binding = 0;
    static constexpr std::uint8_t global_binding = 1;
    static constexpr std::uint8_t weak_binding = 2;

    bool defined() const { return section != 0; }
};

std::size_t elf_symbol_size(bool wide);
ElfSymbol read_elf_symbol(const ByteView& table, const ByteView& strings, std::size_t index, bool wide);

/// A version that a file defines or, if `file` is set, needs from that file.
struct SymbolVersion {
    std::string_view name;
    std::string_view file;
    bool weak = false;
};

struct ElfImport {
    std::string_view name;
    std::uint32_t hash = 0;
    std::uint32_t index = 0;
    const SymbolVersion* version = nullptr;
};

std::uint32_t gnu_hash(std::string_view name);

/// Where the parts of a GNU hash table lie, from its start.
struct GnuHashShape {
    GnuHashShape(const ByteView& header, bool wide);

    /// Its Bloom filter, which answers most look-ups.
    bool may_hold(const ByteView& table, std::uint32_t hash, bool wide) const;
    std::uint64_t bucket_of(std::uint32_t hash) const;
    std::uint64_t chain_entry(std::uint64_t symbol) const;

    std::uint32_t bucket_count;
    std::uint64_t first_hashed;  ///< Imports come before it, and are not in the table.
    std::uint32_t filter_words;
    std::uint32_t filter_shift;
    std::uint64_t buckets;
    std::uint64_t chains;
};

/// The dynamic symbols of one file, searched through its own hash table as ld.so does.
/// Views point into the chunks, so it stays where it was filled.
class DynamicSymbols {
public:
    DynamicSymbols() = default;
    DynamicSymbols(const DynamicSymbols&) = delete;
    DynamicSymbols& operator=(const DynamicSymbols&) = delete;

    bool wide = true;
    StringTable strings;
    Chunk table;
    Chunk version_indices;
    Chunk hash_table;                     ///< DT_GNU_HASH; without one, finish() sorts an index.
    std::vector<SymbolVersion> versions;  ///< By version index.

    /// Checks the tables, so that no later look-up can fail. Throws FormatError.
    void finish(const Progress& progress);
    /// Data that the program copies from a library at start must exist there, though the program defines it.
    void add_copied(std::uint32_t index);

    std::size_t size() const { return count_; }
    /// Undefined symbols that are not weak.
    const std::vector<ElfImport>& imports() const { return imports_; }
    std::vector<ElfSymbol> exports() const;
    bool defines(const ElfImport& wanted) const;
    /// Without its name.
    std::optional<ElfSymbol> find(std::string_view name) const;
    bool defines_version(std::string_view name) const;
    bool defines_any_version() const;

private:
    std::uint32_t name_offset(std::size_t index) const;
    ElfSymbol unnamed_at(std::size_t index) const;
    std::uint16_t version_index(std::size_t index) const;
    ElfImport import_of(std::string_view name, std::uint32_t index) const;
    template <class Accept>
    bool search(std::string_view name, std::uint32_t hash, Accept accept) const;

    std::size_t count_ = 0;
    std::optional<GnuHashShape> shape_;
    std::vector<ElfImport> imports_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> sorted_hashes_;
};

}  // namespace triage
