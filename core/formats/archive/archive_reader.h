#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <functional>
#include "core/base/bytes.h"
#include "core/base/progress.h"

struct archive;
struct archive_entry;

namespace triage {

inline constexpr std::uint64_t most_archive_members = 1'000'000;
inline constexpr std::uint64_t most_unpacked_bytes = 64ULL << 30;

/// The limits of one input, which all of its readers share. Each call throws Failure once a limit is passed.
class ArchiveBudget {
public:
    ArchiveBudget(std::string path, std::uint64_t packed_bytes);

    /// By its stated size, so that a bomb is refused before it is unpacked.
    void count_member(std::uint64_t size);
    /// A header may lie.
    void count_read(std::uint64_t bytes) { require_room(read_bytes_ += bytes); }

private:
    void require_room(std::uint64_t bytes) const;

    std::string path_;
    std::uint64_t allowed_bytes_;
    std::atomic<std::uint64_t> members_ = 0;
    std::atomic<std::uint64_t> stated_bytes_ = 0;
    std::atomic<std::uint64_t> read_bytes_ = 0;
};

/// libarchive on a file, with cancel and our errors. A Failure names `path`.
class ArchiveReader {
public:
    /// A `stream` is whatever a compressed file holds, as one member.
    enum class Expect { any, tar, stream };

    ArchiveReader(const ByteSource& file, std::string path, Expect expect, const Progress& progress);
    /// On the member at which `outer` stands.
    explicit ArchiveReader(ArchiveReader* outer);
    ArchiveReader(const ArchiveReader&) = delete;
    ArchiveReader& operator=(const ArchiveReader&) = delete;
    ~ArchiveReader() = default;

    /// Null after the last.
    archive_entry* next();
    /// The next piece of the member; empty at its end. In a zip, `most` is only a requested.
    std::string_view read(std::size_t most = SIZE_MAX);

    bool is_compressed() const;
    /// One of libarchive's ARCHIVE_FORMAT_ families.
    int format() const;
    /// How far it has come in the unpacked stream. After a tar's header, that is where the member's bytes begin.
    std::uint64_t offset() const;
    /// How far it has come in the file.
    std::uint64_t position() const { return position_; }

private:
    void enable(Expect expect);
    void pass_over_rest();
    [[noreturn]] void fail() const;

    const ByteSource* file_ = nullptr;
    ArchiveReader* outer_ = nullptr;
    std::string path_;
    const Progress& progress_;
    std::uint64_t position_ = 0;
    bool in_member_ = false;
    std::string input_;
    std::string output_;
    std::function<std::string_view()> inflate_;
    std::unique_ptr<archive, int (*)(archive*)> reader_;
};

std::uint64_t stated_size(archive_entry* entry);
/// UTF-8 where the archive says what its names are in, and else their bytes.
std::string member_path(archive_entry* entry);
/// Of a symbolic or a hard link; empty for anything else.
std::string member_link(archive_entry* entry);

}  // namespace triage
