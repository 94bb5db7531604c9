#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/formats/binary/elf.h"
#include "core/formats/binary/pe.h"
#include "core/model/files.h"

namespace triage {

/// What a file is, told by its first bytes.
TRIAGE_ENUM(Content, elf, pe, fatbin, cubin, ptx, archive, empty, git_lfs, script, mach_o, shortcut, static_library,
            web_page, text, other, unreadable)

/// Everything that the product learns from one file's bytes.
struct Binary {
    Content content = Content::other;
    std::optional<Elf> elf;
    std::optional<Pe> pe;
    std::string machine;
    Damage damage;
    bool loadable = false;  ///< No damage, or none that a loader would notice.
    GpuCode gpu_code;
    bool registers_fatbins = false;  ///< It has wrappers, by which it gives its GPU code to the runtime.
    bool gpu_code_unseen = false;    ///< It shows signs of GPU code that could not be found.
    std::string packer;
    std::string version;  ///< Where the file itself states one.
    bool is_driver_stub = false;
    std::vector<bool> lazy_symbols;  ///< By index; may be empty.

    bool is_program() const { return elf ? elf->is_program() : pe && !pe->is_dll; }
    /// A program, a library or GPU code, if only a damaged one; not an object or core file.
    bool is_checkable() const;
    bool imports(std::string_view symbol) const;
    bool exports(const std::string& symbol) const;
    /// The SONAME, or else the name of the file.
    std::string library_name(std::string_view path) const;
};

bool is_archive(std::string_view start);
Content identify(const ByteSource& file);

/// Never throws for what the file holds: damage is part of the result. `name` is the file's own.
/// `lasting` is the same file, which the result may keep, to read names from only when they are asked for.
std::shared_ptr<const Binary> read_binary(const ByteSource& source, std::string_view name,
                                          const Progress& progress = Progress(),
                                          const std::shared_ptr<const ByteSource>& lasting = nullptr);

}  // namespace triage
