#include "core/os/watch/untraceable_posix.h"

#include <elf.h>
#include <sys/xattr.h>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/os/descriptor_posix.h"
#include "core/os/files.h"

namespace triage::os {
namespace {

template <class Entry>
std::vector<Entry> entries_at(const Descriptor& file, std::uint64_t offset, std::uint64_t count) {
    constexpr std::uint64_t most_entries = 4096;
    std::vector<Entry> entries(std::min(count, most_entries));
    const ssize_t got = ::pread(file.get(), entries.data(), entries.size() * sizeof(Entry), static_cast<off_t>(offset));
    entries.resize(got > 0 ? static_cast<std::size_t>(got) / sizeof(Entry) : 0);
    return entries;
}

/// Sanitizers start before every library's constructor, through .preinit_array. Hardly any other program has one.
bool starts_before_libraries(const Descriptor& file) {
    const auto header = entries_at<Elf64_Ehdr>(file, 0, 1);
    if (header.empty() || header[0].e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    return any_of(entries_at<Elf64_Phdr>(file, header[0].e_phoff, header[0].e_phnum), [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_DYNAMIC &&
               any_of(entries_at<Elf64_Dyn>(file, segment.p_offset, segment.p_filesz / sizeof(Elf64_Dyn)),
                      [](const Elf64_Dyn& entry) { return entry.d_tag == DT_PREINIT_ARRAY; });
    });
}

bool holds_text(const Descriptor& file, std::string_view text) {
    std::string piece(std::size_t{1} << 20, '\0');
    for (off_t offset = 0;; offset += static_cast<off_t>(piece.size() - text.size())) {
        const ssize_t got = ::pread(file.get(), piece.data(), piece.size(), offset);
        if (got <= 0 || contains({piece.data(), static_cast<std::size_t>(got)}, text))
            return got > 0;
    }
}

}  // namespace

bool gains_privileges(const std::string& program) {
    return status(program).privileged || ::getxattr(program.c_str(), "security.capability", nullptr, 0) > 0;
}

bool traces_others(const std::string& program) {
    return glob_match_any(
        {"gdb*", "cuda-gdb*", "lldb*", "strace", "ltrace", "py-spy", "compute-sanitizer", "gputriage*"},
        paths::name(program));
}

bool checks_for_leaks(const std::string& program) {
    const Descriptor file(::open(program.c_str(), O_RDONLY | O_CLOEXEC));
    return starts_before_libraries(file) && holds_text(file, "LeakSanitizer");
}

bool is_leak_checker(const std::string& library) {
    return glob_match_any({"libasan.so*", "liblsan.so*", "libclang_rt.asan*"}, paths::name(library));
}

}  // namespace triage::os
