#include "core/collect/inputs/nested_archives.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/collect/files/file_names.h"
#include "core/formats/archive/archive.h"
#include "core/formats/binary/fatbin.h"

namespace triage {
namespace {

// A data set may be thousands of archives, so they share an allowance of bytes to read.
constexpr std::uint64_t bytes_for_all = 128 << 20;
constexpr std::uint64_t most_bytes_for_one = 4 << 20;
constexpr std::uint64_t fewest_bytes_for_one = 64 << 10;
constexpr std::uint64_t usual_highest_ratio = 16;

bool has_any_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
    return any_of(extensions, [path](std::string_view extension) { return paths::has_extension(path, extension); });
}

/// The names of wheels and RPMs say which machine they are for. One for any machine may hold code all the same.
bool is_wheel_or_rpm(std::string_view path) {
    return has_any_extension(path, {".whl", ".rpm"}) && !paths::name(path).starts_with('.');
}

bool is_named_for_a_machine(std::string_view path) {
    return is_wheel_or_rpm(path) && !has_any_extension(path, {"-any.whl", ".noarch.rpm", ".src.rpm"});
}

/// A file that seems to end once an allowance has been read from it.
class RationedSource final : public ByteSource {
public:
    RationedSource(const ByteSource& file, std::uint64_t allowance) : file_(file), left_(allowance) {}

    std::uint64_t size() const override { return file_.size(); }

    /// In small pieces, as only the start of each member of a zip is wanted.
    std::size_t read_into(std::uint64_t offset, char* out, std::size_t length) const override {
        constexpr std::uint64_t largest_piece = 8192;
        const std::size_t got = file_.read_into(offset, out, std::min<std::uint64_t>({length, largest_piece, left_}));
        left_ -= got;
        return got;
    }

private:
    const ByteSource& file_;
    mutable std::uint64_t left_;
};

/// An archive at this depth is not opened, and so may hold anything.
bool may_be_code(const ArchiveMember& member, bool in_wheel) {
    // pip and setuptools carry launchers for Windows, and every Python carries them.
    if (!member.read || !worth_opening(member.path) || (in_wheel && paths::has_extension(member.path, ".exe")))
        return false;
    const std::string_view start = member.read();
    return start.starts_with(elf_magic) || start.starts_with(fatbin_magic) ||
           (paths::has_extension(member.path, ".ptx") && !start.empty()) ||
           (start.starts_with("MZ") && is_pe(MemorySource(start))) || is_named_for_a_machine(member.path) ||
           (!in_wheel && is_nested_archive(member.path, is_archive(start) ? Content::archive : Content::other, true));
}

enum class Glance { code, no_code, unfinished };

Glance glance_into(const Disk& disk, const std::string& path, std::uint64_t allowance, const Progress& progress) {
    struct Enough : std::exception {};
    Glance glance = Glance::unfinished;
    try {
        const auto file = disk.open_file(path);
        // A zip's members are passed by a seek; in a stream, each must be unpacked to reach the next.
        const bool seeks = file->read_some(0, 2, "start").data == "PK";
        std::uint64_t passed = 0;
        const auto look = [&](const ArchiveMember& member) {
            glance = may_be_code(member, is_wheel_or_rpm(path)) ? Glance::code : glance;
            if (glance == Glance::code || (!seeks && (passed += member.size) > allowance * usual_highest_ratio))
                throw Enough();
        };
        read_archive(RationedSource(*file, allowance), path, look, progress);
        return Glance::no_code;
    } catch (const Enough&) {
        return glance;
    } catch (const Failure&) {
        return Glance::unfinished;
    }
}

bool holds_code(HostFiles& files, const std::string& path, std::uint64_t allowance, bool in_archive,
                const Progress& progress) {
    if (is_named_for_a_machine(path))
        return true;
    // Only the start of each member of a wheel is read, so all of them can be.
    const bool is_wheel = paths::has_extension(path, ".whl");
    const Glance glance =
        glance_into(files.disk(), files.real_path(path), is_wheel ? bytes_for_all : allowance, progress);
    // In doubt a package holds code, and so does whatever was shipped in one. A folder's other archives are its data.
    return glance == Glance::code || (glance == Glance::unfinished &&
                                      (in_archive || has_any_extension(path, {".conda", ".deb", ".whl", ".rpm"})));
}

}  // namespace

bool is_nested_archive(std::string_view path, Content content, bool in_archive) {
    const std::string_view name = paths::name(path);
    if (is_wheel_or_rpm(name))
        return content != Content::empty;
    if (in_archive && has_any_extension(name, {".7z", ".rar", ".cab", ".cpio", ".msi", ".squashfs"}))
        return content != Content::empty;
    if (content != Content::archive)
        return false;
    // libops.so.gz is a library that was merely compressed.
    if (in_archive && (promises_code(name.substr(0, name.rfind('.'))) ||
                       has_any_extension(name, {".jar", ".war", ".aar", ".apk", ".vsix", ".pyz", ".pex", ".msix"})))
        return true;
    return !contains(name, ".") || contains(name, ".tar.") ||
           has_any_extension(name,
                             {".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tzst", ".conda", ".deb", ".egg", ".nupkg"});
}

std::uint64_t bytes_for_a_glance(std::string_view path, std::string_view start) {
    if (is_named_for_a_machine(path))
        return start.size();
    // A zip lists its members at its end.
    return start.starts_with("PK") ? UINT64_MAX : most_bytes_for_one;
}

Strings archives_with_code(HostFiles& files, const Strings& archives, bool in_archive, const Progress& progress) {
    const std::uint64_t allowance =
        std::clamp<std::uint64_t>(bytes_for_all / (archives.size() + 1), fewest_bytes_for_one, most_bytes_for_one);
    Strings found(archives.size());
    parallel_for(archives.size(), [&](std::size_t i) {
        if (holds_code(files, archives[i], allowance, in_archive, progress))
            found[i] = archives[i];
    });
    std::erase(found, "");
    return found;
}

}  // namespace triage
