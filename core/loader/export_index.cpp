#include "core/loader/export_index.h"

#include <algorithm>

#include "core/base/containers.h"

namespace triage {
namespace {

/// Hashing and sorting one name costs about as much as this many look-ups that find nothing.
constexpr std::size_t look_ups_per_merged_symbol = 8;

}  // namespace

bool ExportIndex::any_defines(FileSystem& files, const LibraryIndex& libraries, const ElfImport& import,
                              const Accept& accept) {
    std::unique_lock lock(mutex_);
    if (!opened_)
        open_members(files, libraries);
    if (!merged_ && (look_ups_ += members_.size()) > symbol_count_ * look_ups_per_merged_symbol)
        merge_tables(files);
    const bool merged = merged_;
    lock.unlock();

    const auto defines = [&](const Member& member) {
        return member.binary->elf->symbols.defines(import) && accept(member.name, *member.binary);
    };
    if (!merged)
        return any_of(members_, defines);
    auto entry = std::lower_bound(members_by_hash_.begin(), members_by_hash_.end(), std::pair(import.hash, 0U));
    for (; entry != members_by_hash_.end() && entry->first == import.hash; ++entry) {
        if (defines(members_[entry->second]))
            return true;
    }
    return false;
}

void ExportIndex::open_members(FileSystem& files, const LibraryIndex& libraries) {
    members_.clear();
    for (const auto& [name, path] : libraries) {
        if (const BinaryPtr binary = files.open(path); binary && binary->elf)
            members_.push_back({name, binary});
    }
    for (const Member& member : members_)
        symbol_count_ += member.binary->elf->symbols.size();
    opened_ = true;
}

void ExportIndex::merge_tables(const FileSystem& files) {
    members_by_hash_.clear();
    for (std::uint32_t member = 0; member < members_.size(); ++member) {
        files.throw_if_cancelled();
        for (const ElfSymbol& symbol : members_[member].binary->elf->symbols.exports())
            members_by_hash_.emplace_back(gnu_hash(symbol.name), member);
    }
    std::sort(members_by_hash_.begin(), members_by_hash_.end());
    merged_ = true;
}

}  // namespace triage
