#include <mutex>
#include <utility>

#include "core/base/paths.h"
#include "core/collect/inputs/folder_scan.h"
#include "core/collect/inputs/nested_archives.h"
#include "core/collect/inputs/opener.h"
#include "core/formats/archive/archive.h"
#include "core/formats/binary/thin_copy.h"
#include "core/knowledge/packages.h"

namespace triage {
namespace {

/// A member that only has the name of code is written too, so that the scan finds what it is instead.
std::uint64_t bytes_to_unpack(const std::string& path, std::string_view start) {
    const bool is_code = may_be_binary(path) && (start.starts_with(elf_magic) || start.starts_with("MZ") ||
                                                 has_gpu_code_name(path) || promises_code(path));
    if (is_code || path.ends_with(extension_host().gpu_build.stated_in.front()) ||
        glob_match_any({"*.dist-info/METADATA", "*.dist-info/RECORD", "info/index.json", "*.manifest", "*pyvenv.cfg"},
                       path))
        return UINT64_MAX;
    const bool nested =
        worth_opening(path) && is_nested_archive(path, is_archive(start) ? Content::archive : Content::other, true);
    return nested ? bytes_for_a_glance(path, start) : 0;
}

/// Leaves holes for the GPU code that no reader opens, which is most of a CUDA library.
void write_thinly(const ArchiveMember& member, std::string_view start, os::NewFile& file) {
    std::uint64_t read = 0;
    std::uint64_t end = 0;
    const auto next = [&] {
        const std::string_view piece = start.empty() ? member.read() : std::exchange(start, {});
        read += piece.size();
        return piece;
    };
    copy_thinly(member.size, next, [&](std::uint64_t at, std::string_view bytes) {
        if (!bytes.empty()) {
            file.write_at(at, bytes);
            end = std::max(end, at + bytes.size());
        }
    });
    if (end < read)
        file.write_at(read - 1, std::string(1, '\0'));
}

/// Writes the binaries and metadata alone. Links come last, so nothing is ever written through one.
void unpack(const Sniff& sniff, const std::string& folder, const Progress& progress) {
    constexpr std::uint64_t smallest_thinned = 1 << 20;
    std::map<std::string, std::string> links;
    std::mutex links_mutex;
    read_archive_side_by_side(
        *os::open_file(sniff.files.real_path(sniff.path)), sniff.typed_path,
        [&](const ArchiveMember& member) {
            if (!member.read) {
                const std::lock_guard lock(links_mutex);
                links[member.path] = member.link_target;
                return;
            }
            std::string_view piece = member.read();
            const std::uint64_t wanted = bytes_to_unpack(member.path, piece);
            if (wanted == 0)
                return;
            os::NewFile file(paths::join(folder, member.path));
            if (sniff.unpacking == Unpacking::thin && wanted == UINT64_MAX && member.size >= smallest_thinned &&
                !is_archive(piece))
                return write_thinly(member, piece, file);
            for (std::uint64_t written = 0; !piece.empty() && written < wanted; piece = member.read()) {
                file.append(piece);
                written += piece.size();
            }
        },
        progress);
    for (const auto& [path, target] : links) {
        progress.throw_if_cancelled();
        os::make_link(paths::join(folder, path), paths::join(folder, target));
    }
}

bool claims_archive(const Sniff& sniff) {
    return sniff.content == Content::archive;
}

Subject open_archive(const Sniff& sniff, const Progress& progress) {
    const auto unpacked = std::make_shared<os::TemporaryFolder>();
    unpack(sniff, unpacked->path(), progress);
    return with_folder_contents(
        sniff.files,
        {.kind = Subject::Kind::archive, .path = sniff.path, .folder = unpacked->path(), .unpacked = unpacked},
        progress);
}

}  // namespace

/// An archive or package, checked as the temporary folder that it is unpacked to.
extern const Opener archive_opener{claims_archive, open_archive};

}  // namespace triage
