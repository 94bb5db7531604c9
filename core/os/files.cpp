#include "core/os/files.h"

#include "core/base/failure.h"

namespace triage::os {

void require_file_or_folder(const std::string& path) {
    const Values values{{"path", native_path(path)}};
    switch (status(path).kind) {
        case FileKind::absent:
            throw Failure(link_target(path) ? "error.dangling-link" : "error.no-such-file", values);
        case FileKind::denied:
            throw Failure("error.no-permission", values);
        case FileKind::loop:
            throw Failure("error.link-loop", values);
        case FileKind::special:
            throw Failure("error.special-file", values);
        default:
            return;
    }
}

std::optional<std::string> read_text(const std::string& path, std::size_t limit) {
    const FileStatus file = status(path);
    if (file.kind != FileKind::file)
        return std::nullopt;
    std::string text;
    try {
        if (file.size > 0)
            return open_file(path)->read_some(0, limit, "text").data;
        // Files under /proc do not know their size, so this reads to the end.
        read_stream(
            path,
            [&](std::string_view piece) { return text.append(piece.substr(0, limit - text.size())).size() < limit; },
            Progress());
    } catch (const Failure&) {
        return std::nullopt;
    }
    return text;
}

}  // namespace triage::os
