#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "core/base/bytes.h"

namespace triage {

/// An ELF file's `.dynstr`. A C++ library's can hold tens of megabytes of names, of which a load compares a few
/// thousand, so a large one stays on the disk. Views of its names last as long as it does.
class StringTable {
public:
    /// Throws FormatError. `lasting` gives the same bytes as `file` later on; without it the table is read whole.
    void open(const ByteSource& file, std::uint64_t offset, std::uint64_t size,
              const std::shared_ptr<const ByteSource>& lasting);

    std::uint64_t size() const { return size_; }
    /// Throws FormatError unless the last name is ended.
    void require_end() const;
    /// For the thread that opened it. Throws FormatError.
    std::string_view name_at(std::uint64_t at);

    /// Any thread may call these two. A file that has changed since has no names.
    bool has_name_at(std::uint64_t at, std::string_view name) const;
    ByteView whole() const;

private:
    std::uint64_t size_ = 0;
    std::shared_ptr<const ByteSource> on_disk_;
    std::deque<std::string> fetched_;
    mutable Chunk whole_;
    mutable std::once_flag read_whole_;
};

}  // namespace triage
