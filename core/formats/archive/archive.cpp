#include "core/formats/archive/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <optional>

#include "core/base/failure.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace triage {
namespace {

constexpr std::size_t piece_size = 1 << 18;
/// GPU libraries pack about 3 to 1 and the most regular data a few hundred to 1.
constexpr std::uint64_t highest_ratio = 500;
constexpr std::uint64_t always_allowed_bytes = 1ULL << 30;

using Reader = std::unique_ptr<archive, decltype(&archive_read_free)>;

Reader make_reader() {
    Reader reader(archive_read_new(), archive_read_free);
    for (const auto enable :
         {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_bzip2,
          archive_read_support_filter_zstd, archive_read_support_format_tar, archive_read_support_format_zip_seekable,
          archive_read_support_format_ar})
        enable(reader.get());
    return reader;
}

std::string member_name(const char* utf8, const char* raw) {
    if (utf8 != nullptr)
        return paths::with_slashes(utf8);
    return raw != nullptr ? paths::with_slashes(raw) : "";
}

std::optional<std::string> confined(std::string_view path) {
    const std::string tidy = paths::normalise(path.substr(std::min(path.find_first_not_of('/'), path.size())));
    const bool escapes = tidy == ".." || tidy.starts_with("../") || contains(tidy, ":");
    return escapes || tidy == "." || tidy.size() > 2048 ? std::nullopt : std::optional(tidy);
}

std::uint64_t stated_size(archive_entry* entry) {
    return static_cast<std::uint64_t>(std::clamp<la_int64_t>(archive_entry_size(entry), 0, INT64_MAX / 2));
}

class Walk {
public:
    Walk(const ByteSource& file, const std::string& path, const std::function<void(const ArchiveMember&)>& visit,
         const Progress& progress)
        : file_(file),
          path_(path),
          visit_(visit),
          progress_(progress),
          allowed_bytes_(std::clamp(file.size() * highest_ratio, always_allowed_bytes, most_unpacked_bytes)) {}

    void run() {
        const Reader reader = make_reader();
        outer_ = reader.get();
        archive_read_set_seek_callback(outer_, seek_file);
        if (archive_read_open(outer_, this, nullptr, read_file, nullptr) != ARCHIVE_OK)
            fail(outer_);
        walk(outer_);
    }

private:
    static la_ssize_t read_file(archive* /*reader*/, void* self, const void** out) {
        Walk& walk = *static_cast<Walk*>(self);
        const std::size_t got = walk.file_.read_into(walk.position_, walk.input_.data(), walk.input_.size());
        walk.position_ += got;
        *out = walk.input_.data();
        return walk.progress_.cancelled() ? ARCHIVE_FATAL : static_cast<la_ssize_t>(got);
    }

    static la_int64_t seek_file(archive* /*reader*/, void* self, la_int64_t offset, int whence) {
        Walk& walk = *static_cast<Walk*>(self);
        if (whence != SEEK_SET)
            offset += static_cast<la_int64_t>(whence == SEEK_END ? walk.file_.size() : walk.position_);
        walk.position_ = static_cast<std::uint64_t>(std::max<la_int64_t>(offset, 0));
        return static_cast<la_int64_t>(walk.position_);
    }

    static la_ssize_t read_outer_member(archive* /*reader*/, void* self, const void** out) {
        Walk& walk = *static_cast<Walk*>(self);
        *out = walk.nested_input_.data();
        return archive_read_data(walk.outer_, walk.nested_input_.data(), walk.nested_input_.size());
    }

    [[noreturn]] void fail(archive* reader) const {
        progress_.throw_if_cancelled();
        const char* cause = archive_error_string(reader);
        throw Failure("error.bad-archive", {{"path", path_}, {"cause", cause != nullptr ? cause : "truncated"}});
    }

    void walk(archive* reader) {
        archive_entry* entry = nullptr;
        for (int result = 0; (result = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
            if (result < ARCHIVE_WARN || progress_.cancelled())
                fail(reader);
            if (++members_ > most_archive_members)
                throw Failure("error.archive-too-many", {{"path", path_}, {"limit", grouped(most_archive_members)}});
            require_room(declared_bytes_ += stated_size(entry));
            const std::string name = member_name(archive_entry_pathname_utf8(entry), archive_entry_pathname(entry));
            if (reader == outer_ && holds_package(name))
                walk_nested();
            else if (const auto path = confined(name))
                visit(reader, entry, *path);
            pass_over_rest(reader);
        }
    }

    /// A compressed stream is skipped by unpacking it, and a few bytes of it can stand for gigabytes. libarchive would
    /// do that in one call, which hears no cancel. A zip is skipped by a seek.
    void pass_over_rest(archive* reader) const {
        if ((archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR)
            return;
        const void* block = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        for (int result = 0; (result = archive_read_data_block(reader, &block, &size, &offset)) != ARCHIVE_EOF;) {
            if (result < ARCHIVE_WARN || progress_.cancelled())
                fail(reader);
        }
    }

    bool holds_package(std::string_view name) const {
        if ((archive_format(outer_) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_AR)
            return name.starts_with("data.tar");
        return !contains(name, "/") && glob_match_any({"pkg-*.tar.zst", "info-*.tar.zst"}, name);
    }

    void walk_nested() {
        const Reader inner = make_reader();
        if (archive_read_open(inner.get(), this, nullptr, read_outer_member, nullptr) != ARCHIVE_OK)
            fail(inner.get());
        walk(inner.get());
    }

    void visit(archive* reader, archive_entry* entry, const std::string& path) {
        progress_.report("stage.unpacking", path, position_ >> 20, file_.size() >> 20);
        std::string target = member_name(archive_entry_hardlink_utf8(entry), archive_entry_hardlink(entry));
        if (archive_entry_filetype(entry) == AE_IFLNK) {
            target = member_name(archive_entry_symlink_utf8(entry), archive_entry_symlink(entry));
            target = target.starts_with('/') ? target : paths::join(paths::parent(path), target);
        }
        if (const auto inside = confined(target))
            visit_({.path = path, .link_target = *inside});
        else if (target.empty() && archive_entry_filetype(entry) == AE_IFREG)
            visit_({.path = path, .size = stated_size(entry), .read = [this, reader, first = true]() mutable {
                        return read_piece(reader, std::exchange(first, false));
                    }});
    }

    /// The first piece is small, as most members are dropped after a look at it.
    std::string_view read_piece(archive* reader, bool first) {
        progress_.throw_if_cancelled();
        const la_ssize_t got = archive_read_data(reader, output_.data(), first ? 4096 : output_.size());
        if (got < 0)
            fail(reader);
        require_room(read_bytes_ += static_cast<std::uint64_t>(got));
        return {output_.data(), static_cast<std::size_t>(got)};
    }

    void require_room(std::uint64_t bytes) const {
        if (bytes > allowed_bytes_)
            throw Failure("error.archive-too-large",
                          {{"path", path_}, {"limit", binary_size(static_cast<std::int64_t>(allowed_bytes_))}});
    }

    const ByteSource& file_;
    const std::string& path_;
    const std::function<void(const ArchiveMember&)>& visit_;
    const Progress& progress_;
    const std::uint64_t allowed_bytes_;
    archive* outer_ = nullptr;
    std::uint64_t position_ = 0;
    std::uint64_t members_ = 0;
    std::uint64_t declared_bytes_ = 0;
    std::uint64_t read_bytes_ = 0;
    std::string input_ = std::string(piece_size, '\0');
    std::string nested_input_ = std::string(piece_size, '\0');
    std::string output_ = std::string(piece_size, '\0');
};

}  // namespace

void read_archive(const ByteSource& file, const std::string& path,
                  const std::function<void(const ArchiveMember&)>& visit, const Progress& progress) {
    Walk(file, path, visit, progress).run();
}

}  // namespace triage
