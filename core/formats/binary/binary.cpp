#include "core/formats/binary/binary.h"

#include "core/base/containers.h"
#include "core/base/demangle.h"
#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/formats/binary/device_code.h"
#include "core/formats/binary/elf_dynamic.h"
#include "core/formats/binary/embedded_fatbins.h"
#include "core/formats/binary/fatbin.h"
#include "core/formats/binary/fingerprints.h"
#include "core/formats/binary/watched_source.h"
#include "core/knowledge/libraries.h"

namespace triage {
namespace {

using namespace std::string_view_literals;

Content identify_text(const std::string& text) {
    if (looks_binary(text))
        return Content::other;
    if (text.starts_with("version https://git-lfs"))
        return Content::git_lfs;
    const std::string opening = lower(trim(text).substr(0, 16));
    if (text.starts_with("#!") || opening.starts_with("@echo off"))
        return Content::script;
    if (opening.starts_with("<!doctype html") || opening.starts_with("<html"))
        return Content::web_page;
    return contains(text, ".version") && looks_like_ptx(text) ? Content::ptx : Content::text;
}

void read_single_image(const ByteSource& file, Binary& binary, const Progress& progress) {
    const Chunk whole = file.read(0, file.size(), "GPU code");
    const DeviceCode code =
        binary.content == Content::cubin ? read_cubin(whole.data) : read_ptx(decode_unicode(whole.data), progress);
    ModuleGroup group{.images = {code.image}, .count = 1, .extents = {{0, file.size()}}};
    for (std::size_t i = 0; i < std::min<std::size_t>(code.kernels.size(), 200); ++i)
        group.kernels.push_back(demangle(code.kernels[i]));
    binary.gpu_code = {.images = {{code.image.name(), 1}}, .groups = {group}, .toolkit = code.toolkit};
}

template <class Read>
void noting_damage(Binary& binary, Read read) {
    try {
        read();
    } catch (const FormatError& error) {
        if (!binary.damage)
            binary.damage = {error.what(), error.offset()};
    }
}

void read_host_binary(const ByteSource& file, Binary& binary, const Progress& progress,
                      const std::shared_ptr<const ByteSource>& lasting) {
    noting_damage(binary, [&] {
        if (binary.content == Content::elf)
            read_elf(file, binary.elf.emplace(), progress, lasting);
        else
            read_pe(file, binary.pe.emplace());
    });
    binary.machine = binary.elf ? binary.elf->machine_name() : binary.pe->machine_name();
    binary.loadable = !binary.damage || binary.damage.part == "section headers";
    if (binary.elf && binary.loadable)
        binary.lazy_symbols = lazily_bound_symbols(file, *binary.elf);
}

}  // namespace

bool Binary::is_checkable() const {
    if (elf)
        return !elf->big_endian && (damage || elf->type == Elf::executable || elf->type == Elf::shared);
    return content <= Content::ptx;
}

bool Binary::imports(std::string_view symbol) const {
    if (elf)
        return any_of(elf->symbols.imports(), [symbol](const ElfImport& import) { return import.name == symbol; });
    return pe && any_of(pe->imports, [symbol](const PeImport& import) { return has(import.symbols, symbol); });
}

bool Binary::exports(const std::string& symbol) const {
    return elf ? elf->symbols.find(symbol).has_value() : pe && pe->find_export(symbol) != nullptr;
}

std::string Binary::library_name(std::string_view path) const {
    return elf && !elf->soname.empty() ? elf->soname : std::string(paths::name(path));
}

bool is_archive(std::string_view start) {
    constexpr std::size_t tar_magic_at = 257;
    const std::initializer_list<std::string_view> magics{
        "PK\3\4", "PK\5\6", "\x1F\x8B", "\3757zXZ\0"sv, "BZh", "\x28\xB5\x2F\xFD", "!<arch>\ndebian-binary"};
    return any_of(magics, [start](std::string_view magic) { return start.starts_with(magic); }) ||
           (start.size() > tar_magic_at && start.substr(tar_magic_at).starts_with("ustar"));
}

Content identify(const ByteSource& file) {
    const Chunk chunk = file.read_some(0, 512, "start");
    const std::string_view start = chunk.data;
    if (start.empty())
        return Content::empty;
    if (start.starts_with(elf_magic))
        return is_cubin(chunk.view()) ? Content::cubin : Content::elf;
    if (start.starts_with("MZ") && is_pe(file))
        return Content::pe;
    if (start.starts_with(fatbin_magic))
        return Content::fatbin;
    if (is_archive(start))
        return Content::archive;
    if (start.starts_with("!<arch>\n"))
        return Content::static_library;
    if (start.starts_with("\xCF\xFA\xED\xFE") || start.starts_with("\xCE\xFA\xED\xFE"))
        return Content::mach_o;
    if (start.starts_with("L\0\0\0\1\x14\2\0"sv))
        return Content::shortcut;
    // PTX opens with a comment or a directive, and only then is more of the file worth decoding.
    const std::string text = decode_unicode(start);
    const bool may_be_ptx = trim(text).empty() || trim(text).starts_with('/') || trim(text).starts_with('.');
    return identify_text(may_be_ptx ? decode_unicode(file.read_some(0, 8192, "start").data) : text);
}

std::shared_ptr<const Binary> read_binary(const ByteSource& source, std::string_view name, const Progress& progress,
                                          const std::shared_ptr<const ByteSource>& lasting) {
    const WatchedSource file(source, progress);
    auto result = std::make_shared<Binary>();
    Binary& binary = *result;
    binary.content = identify(file);
    FatbinScanner scanner(file, binary.gpu_code);
    if (binary.content == Content::elf || binary.content == Content::pe) {
        read_host_binary(file, binary, progress, lasting);
        noting_damage(binary, [&] { scan_embedded_fatbins(file, binary, scanner); });
    } else if (binary.content == Content::fatbin) {
        noting_damage(binary, [&] { scanner.scan({0, file.size()}, ModuleRole::plain); });
    } else if (binary.content == Content::cubin || binary.content == Content::ptx) {
        noting_damage(binary, [&] { read_single_image(file, binary, progress); });
    }
    scanner.finish(kernel_choice(binary.library_name(name)) == KernelChoice::every_module);
    if (binary.loadable)
        take_fingerprints(file, name, binary);
    return result;
}

}  // namespace triage
