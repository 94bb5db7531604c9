#include "core/collect/log/log_input.h"

#include <optional>

#include "core/base/encoding.h"
#include "core/base/failure.h"
#include "core/formats/archive/archive_reader.h"
#include "core/formats/binary/binary.h"
#include "core/os/files.h"

namespace triage {
namespace {

/// A pipe is read once, so its compressed bytes are held in memory.
constexpr std::size_t largest_packed_pipe = std::size_t{256} << 20;

bool starts_compressed(std::string_view start) {
    return start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD") ||
           start.starts_with(
               "\xFD"
               "7zXZ") ||
           (start.starts_with("BZh") && start.substr(4).starts_with("1AY&SY"));
}

void unpack_log(const ByteSource& file, const std::string& path, const std::function<bool(std::string_view)>& take,
                const Progress& progress) {
    ArchiveReader reader(file, path, ArchiveReader::Expect::stream, progress);
    ArchiveBudget budget(path, file.size());
    if (reader.next() == nullptr)
        return;
    for (std::string_view piece = reader.read(); !piece.empty() && take(piece); piece = reader.read())
        budget.count_read(piece.size());
}

}  // namespace

void read_log_bytes(const std::string& path, const std::function<bool(std::string_view)>& take,
                    const Progress& progress) {
    const bool is_file = path != "-" && os::is_file(path);
    std::optional<bool> compressed;
    std::string packed;
    const auto sort_piece = [&](std::string_view piece) {
        compressed = compressed.value_or(piece.size() >= 10 && starts_compressed(piece));
        if (*compressed && !is_file && packed.append(piece).size() > largest_packed_pipe)
            throw Failure("error.too-large", {{"limit", binary_size(largest_packed_pipe)}});
        return *compressed ? !is_file : take(piece);
    };
    os::read_stream(path, sort_piece, progress);
    if (compressed == true && is_file)
        unpack_log(*os::open_file(path), path, take, progress);
    else if (compressed == true)
        unpack_log(MemorySource(packed), path, take, progress);
}

bool holds_log_text(const std::string& path) {
    std::string start;
    const auto take_start = [&start](std::string_view piece) {
        start = piece;
        return false;
    };
    read_log_bytes(path, take_start, Progress());
    if (is_archive(start))
        return false;
    std::erase(start, '\0');
    return contains(start, "\n") && !looks_binary(decode_unicode(start));
}

}  // namespace triage
