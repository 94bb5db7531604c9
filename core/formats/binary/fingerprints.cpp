#include "core/formats/binary/fingerprints.h"

#include <functional>
#include <set>

#include "core/base/version.h"
#include "core/formats/binary/elf_layout.h"
#include "core/knowledge/libraries.h"

namespace triage {
namespace {

using namespace std::string_view_literals;

/// A static runtime adds under 1 MiB of constants; a program with far more is not searched for one.
constexpr std::uint64_t largest_searched_constants = 4 << 20;
constexpr std::size_t longest_function_name = 128;

std::string bytes_at(const ByteSource& file, const Elf& elf, std::uint64_t address, std::size_t length) {
    try {
        return file.read_some(section_from(elf.segments, address, "symbol").offset, length, "symbol").data;
    } catch (const FormatError&) {
        return {};
    }
}

std::string packer_of(const ByteSource& file, const Binary& binary) {
    const std::string start = file.read_some(0, 1024, "start").data;
    if (binary.elf && start.substr(elf_layout::ei_abiversion).starts_with("AI"))
        return "AppImage";
    if (binary.elf ? binary.elf->sections.empty() && contains(start, "UPX!")
                   : section_named(binary.pe->sections, "UPX0") != nullptr)
        return "UPX";
    if (!binary.is_program())
        return {};

    // PyInstaller and installers append their archive to a small launcher.
    const Section* bundle = binary.elf ? section_named(binary.elf->sections, "pydata") : nullptr;
    const std::uint64_t end = bundle != nullptr ? bundle->offset + bundle->size : file.size();
    const std::uint64_t reach = binary.pe ? 32768 : 4096;
    if (contains(file.read_some(end - std::min(end, reach), reach, "tail").data, "MEI\014\013\012\013\016"))
        return "PyInstaller";
    if (!binary.pe)
        return {};
    const std::string overlay = file.read_some(binary.pe->end_of_sections, 1024, "overlay").data;
    if (contains(overlay, "NullsoftInst"))
        return "NSIS";
    if (overlay.starts_with("zlb\x1A") || contains(overlay, "Inno Setup") ||
        contains(binary.pe->manifest, "Inno Setup"))
        return "Inno Setup";
    if (section_named(binary.pe->sections, ".wixburn") != nullptr)
        return "WiX";
    if (overlay.starts_with("7z\xBC\xAF") || overlay.starts_with(";!@Install@!") || overlay.starts_with("Rar!"))
        return "SFX";
    return contains(overlay, "InstallShield") ? "InstallShield" : "";
}

/// Every function of the toolkit's stub does nothing but return 34.
bool is_driver_stub(const ByteSource& file, const Elf& elf) {
    const auto init = elf.soname == "libcuda.so.1" ? elf.symbols.find("cuInit") : std::nullopt;
    if (!init)
        return false;
    const std::string code = bytes_at(file, elf, init->value, 24);
    return contains(code, "\xB8\x22\0\0\0\x5D\xC3"sv) || contains(code, "\xB8\x22\0\0\0\xC3"sv) ||
           code.starts_with("\x40\x04\x80\x52\xC0\x03\x5F\xD6");
}

/// Each part of cuDNN exports its version as a variable: patch, minor and major, a byte each.
std::string cudnn_part_version(const ByteSource& file, const Elf& elf) {
    const std::string part(before(after(elf.soname, "libcudnn_"), ".so"));
    for (const std::string& name : {part, part + "_infer"}) {
        const auto variable = elf.symbols.find("cudnn_" + name + "_version");
        const std::string bytes = variable ? bytes_at(file, elf, variable->value, 4) : "";
        constexpr std::size_t patch_at = 0, minor_at = 1, major_at = 2;
        if (const ByteView view(bytes, "version"); bytes.size() == 4)
            return join({std::to_string(view.u8(major_at)), std::to_string(view.u8(minor_at)),
                         std::to_string(view.u8(patch_at))},
                        ".");
    }
    return {};
}

/// NVIDIA's version resources count in their own way, but the description ends in the real number.
std::string stated_version(const Pe& pe) {
    const Version described(after(pe.description, "Version "));
    return described ? described.text() : pe.file_version;
}

std::string static_runtime(const ByteSource& file, const Binary& binary) {
    if (binary.imports("__cudaRegisterFatBinary"))
        return {};
    if (binary.registers_fatbins && !binary.gpu_code.toolkit.empty())
        return binary.gpu_code.toolkit;

    // Without GPU code, the runtime shows by the names of its functions, which it keeps for the profiler.
    const std::vector<Section>& sections = binary.elf ? binary.elf->sections : binary.pe->sections;
    const Section* constants = section_named(sections, binary.elf ? ".rodata" : ".rdata");
    const bool may_hold_runtime = binary.elf ? binary.imports("dlopen") && binary.imports("shm_open")
                                             : binary.imports("LoadLibraryExA") || binary.imports("LoadLibraryExW");
    if (constants == nullptr || constants->size > largest_searched_constants || !may_hold_runtime)
        return {};
    const std::string text = file.read_some(constants->offset, constants->size, "constants").data;
    const auto mentions = [&text](const std::string& name) {
        const std::string whole = name + '\0';
        return std::search(text.begin(), text.end(), std::boyer_moore_horspool_searcher(whole.begin(), whole.end())) !=
               text.end();
    };
    if (!mentions("cudaErrorInsufficientDriver") || !mentions("cuGetExportTable") || !mentions("cudaDeviceSynchronize"))
        return {};
    // Dozens of names are asked for, and all start alike.
    std::set<std::string_view, std::less<>> names;
    for (std::size_t at = 0; (at = text.find("cuda", at)) != std::string::npos; ++at)
        names.insert(before(std::string_view(text).substr(at, longest_function_name), "\0"sv));
    return runtime_release_with([&names](const std::string& name) { return names.contains(name); }, 3).text();
}

}  // namespace

std::string read_cudnn_part_version(const ByteSource& file) {
    try {
        Elf elf;
        read_elf(file, elf, Progress());
        return cudnn_part_version(file, elf);
    } catch (const FormatError&) {
        return {};
    }
}

void take_fingerprints(const ByteSource& file, std::string_view name, Binary& binary) {
    binary.packer = packer_of(file, binary);
    if (binary.elf) {
        binary.is_driver_stub = is_driver_stub(file, *binary.elf);
        if (binary.elf->soname.starts_with("libcudnn_"))
            binary.version = cudnn_part_version(file, *binary.elf);
    } else {
        binary.version = stated_version(*binary.pe);
    }
    if (!is_cuda_runtime(binary.library_name(name)) && !is_driver_library(binary.library_name(name)))
        binary.gpu_code.static_runtime = static_runtime(file, binary);
}

}  // namespace triage
