#include "core/formats/system/ld_cache.h"

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/containers.h"
#include "core/base/text.h"

namespace triage {
namespace {

std::string_view text_at(std::string_view bytes, std::size_t at) {
    constexpr std::size_t longest_path = 4096;
    return before(bytes.substr(std::min(at, bytes.size()), longest_path), {"\0", 1});
}

}  // namespace

LdCache::LdCache(std::string_view bytes) : bytes_(bytes) {
    const ByteView view(bytes_, "ld.so.cache");
    const auto read_rows = [&](std::size_t first, std::size_t count, std::size_t row_size, std::size_t strings) {
        const ByteView rows = view.slice(first, count * row_size);
        for (std::size_t at = 0; at < rows.size(); at += row_size) {
            const Row row{strings + rows.u32(at + 4), strings + rows.u32(at + 8)};
            rows_by_hash_[std::hash<std::string_view>()(text_at(bytes_, row.name))].push_back(row);
        }
    };
    try {
        const std::size_t old_end = bytes.starts_with("ld.so-1.7.0") ? 16 + std::size_t{12} * view.u32(12) : 0;
        const std::size_t start = (old_end + 7) / 8 * 8;
        if (text_at(bytes_, start).starts_with("glibc-ld.so.cache1.1"))
            read_rows(start + 48, view.u32(start + 20), 24, start);
        else if (old_end > 0)
            read_rows(16, view.u32(12), 12, old_end);
    } catch (const FormatError&) {
        rows_by_hash_.clear();
    }
}

std::vector<LdCache::Entry> LdCache::find(std::string_view name) const {
    std::vector<Entry> entries;
    for (const Row& row : value_of(rows_by_hash_, std::hash<std::string_view>()(name))) {
        const std::string_view path = text_at(bytes_, row.path);
        if (text_at(bytes_, row.name) == name)
            entries.push_back({std::string(path), std::string(before(after(path, "/glibc-hwcaps/"), "/"))});
    }
    return entries;
}

std::vector<std::string> LdCache::paths_starting(std::string_view prefix) const {
    Strings paths;
    for (const auto& [hash, rows] : rows_by_hash_) {
        for (const Row& row : rows) {
            if (text_at(bytes_, row.name).starts_with(prefix))
                paths.emplace_back(text_at(bytes_, row.path));
        }
    }
    std::sort(paths.begin(), paths.end());
    return paths;
}

}  // namespace triage
