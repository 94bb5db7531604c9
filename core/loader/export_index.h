#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/loader/file_system.h"

namespace triage {

/// Library names (on Windows, in lower case) to host paths.
using LibraryIndex = std::multimap<std::string, std::string, std::less<>>;

/// Finds which of many ELF libraries define a symbol. Each has a hash table, so a few symbols are quickest asked of
/// them all. Once that has cost as much as merging their tables would, they are merged.
class ExportIndex {
public:
    using Accept = std::function<bool(const std::string& library_name, const Binary&)>;

    /// `libraries` must be the same in every call. Any thread may call this.
    bool any_defines(FileSystem& files, const LibraryIndex& libraries, const ElfImport& import, const Accept& accept);

private:
    struct Member {
        std::string name;
        BinaryPtr binary;
    };

    void open_members(FileSystem& files, const LibraryIndex& libraries);
    void merge_tables(const FileSystem& files);

    std::mutex mutex_;
    bool opened_ = false;
    std::vector<Member> members_;
    std::size_t symbol_count_ = 0;
    std::size_t look_ups_ = 0;
    bool merged_ = false;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> members_by_hash_;  ///< Sorted.
};

}  // namespace triage
