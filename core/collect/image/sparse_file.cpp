#include "core/collect/image/sparse_file.h"

#include <algorithm>

namespace triage {

void SparseFile::put(std::uint64_t offset, std::string_view bytes) {
    constexpr std::size_t worth_a_write = 1 << 17;
    if (bytes.empty())
        return;
    if (stretches_.empty() || stretches_.back().offset + stretches_.back().size != offset)
        stretches_.push_back({offset, 0, stored_});
    stretches_.back().size += bytes.size();
    stored_ += bytes.size();
    // Most files are small, and a write for each would take longer than unpacking them.
    const bool is_large = bytes.size() >= worth_a_write;
    pending_ += is_large ? "" : bytes;
    if (is_large || pending_.size() >= worth_a_write) {
        writer_->append(pending_);
        pending_.clear();
    }
    if (is_large)
        writer_->append(bytes);
}

void SparseFile::finish(std::uint64_t size) {
    writer_->append(std::exchange(pending_, {}));
    writer_.reset();
    reader_ = os::open_file(path_);
    size_ = size;
    std::sort(stretches_.begin(), stretches_.end(),
              [](const Stretch& a, const Stretch& b) { return a.offset < b.offset; });
}

std::size_t SparseFile::read_into(std::uint64_t offset, char* out, std::size_t length) const {
    length = std::min<std::uint64_t>(length, size_ - std::min(size_, offset));
    std::fill_n(out, length, '\0');
    const std::uint64_t end = offset + length;
    auto stretch = std::partition_point(stretches_.begin(), stretches_.end(),
                                        [offset](const Stretch& each) { return each.offset + each.size <= offset; });
    for (; stretch != stretches_.end() && stretch->offset < end; ++stretch) {
        const std::uint64_t from = std::max(offset, stretch->offset);
        const std::uint64_t wanted = std::min(end, stretch->offset + stretch->size) - from;
        const std::size_t got =
            reader_->read_into(stretch->stored_at + from - stretch->offset, out + (from - offset), wanted);
        if (got < wanted)
            return from - offset + got;
    }
    return length;
}

}  // namespace triage
