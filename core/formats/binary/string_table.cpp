#include "core/formats/binary/string_table.h"

namespace triage {
namespace {

constexpr const char* table_name = ".dynstr";
/// Below this, reading all of it is faster than fetching the names that are asked for.
constexpr std::uint64_t smallest_left_on_disk = 8 << 20;
constexpr std::uint64_t longest_fetched = 16384;

}  // namespace

void StringTable::open(const ByteSource& file, std::uint64_t offset, std::uint64_t size,
                       const std::shared_ptr<const ByteSource>& lasting) {
    const bool fits = size <= ByteSource::largest_chunk && offset <= file.size() && size <= file.size() - offset;
    on_disk_ = fits && size >= smallest_left_on_disk ? lasting : nullptr;
    whole_ = file.read(offset, on_disk_ ? 0 : size, table_name);
    size_ = size;
}

void StringTable::require_end() const {
    if (size_ == 0 || !has_name_at(size_ - 1, ""))
        whole_.view().fail(size_);
}

std::string_view StringTable::name_at(std::uint64_t at) {
    for (std::uint64_t length = 256; on_disk_ && at < size_ && length <= longest_fetched; length *= 4) {
        const Chunk start = on_disk_->read_some(whole_.offset + at, std::min(length, size_ - at), table_name);
        if (const std::size_t end = start.data.find('\0'); end != std::string::npos)
            return fetched_.emplace_back(start.data, 0, end);
    }
    return whole().c_string(at);
}

bool StringTable::has_name_at(std::uint64_t at, std::string_view name) const {
    if (at >= size_ || name.size() >= size_ - at)
        return false;
    const auto is_it = [name](std::string_view bytes) {
        return bytes.size() > name.size() && bytes[name.size()] == '\0' && bytes.starts_with(name);
    };
    return on_disk_ ? is_it(on_disk_->read_some(whole_.offset + at, name.size() + 1, table_name).data)
                    : is_it(std::string_view(whole_.data).substr(at));
}

ByteView StringTable::whole() const {
    std::call_once(read_whole_, [this] {
        if (!on_disk_)
            return;
        whole_.data = on_disk_->read_some(whole_.offset, size_, table_name).data;
        whole_.data.resize(size_);
    });
    return whole_.view();
}

}  // namespace triage
