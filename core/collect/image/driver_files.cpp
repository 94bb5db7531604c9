#include "core/collect/image/driver_files.h"

#include <nlohmann/json.hpp>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/files/ld_config.h"

namespace triage {
namespace {

std::string driver_in_name(std::string_view path) {
    const std::string_view digits = after(paths::name(path), ".so.");
    return Version(digits).first() >= 200 && digits.find_first_not_of("0123456789.") == std::string_view::npos
               ? std::string(digits)
               : "";
}

/// The note is JSON, after the usual header and the owner's name.
std::vector<int> branches_in_note(HostFiles& files, const std::string& path) {
    const BinaryPtr library = files.open(path);
    const Section* note =
        library && library->elf ? section_named(library->elf->sections, ".note.cuda.fwd_compatibility") : nullptr;
    if (note == nullptr)
        return {};
    const std::string bytes = files.disk()
                                  .open_file(files.real_path(path))
                                  ->read_some(note->offset, std::min<std::uint64_t>(note->size, 65536), "note")
                                  .data;
    const std::string text = lower(before(after(after(bytes, "NVIDIA"), "{"), {"\0", 1}));
    std::vector<int> branches;
    if (const auto json = nlohmann::json::parse("{" + text, nullptr, false); json.contains("driver")) {
        for (const auto& branch : json["driver"]) {
            if (branch.is_number_integer())
                branches.push_back(branch.get<int>());
        }
    }
    return branches;
}

/// The folder may be an application's, so only what is surely of this driver counts: the library under each of its
/// names, and the others that bear the driver's version.
Strings parts_of_driver(HostFiles& files, const std::string& library) {
    const std::string real = files.real_path(library);
    const std::string version = driver_in_name(real);
    Strings parts;
    for (const std::string& path : files.expand(paths::parent(library) + "/lib*.so*")) {
        const std::string target = files.real_path(path);
        const bool is_nvidias = glob_match_any({"libcuda*", "libnv*", "lib*_nvidia.*"}, paths::name(target));
        if (target == real || (is_nvidias && !version.empty() && driver_in_name(target) == version))
            parts.push_back(path.substr(files.root().size()));
    }
    return parts;
}

/// /usr/local/cuda/compat, or a copy such as /opt/compat-12.4, but not /opt/compatible-app.
bool is_in_compat(HostFiles& files, const std::string& path) {
    return any_of(split(files.real_path(path).substr(files.root().size()), "/"), [](const std::string& name) {
        return name.starts_with("compat") && (name == "compat" || !is_letter(after(name, "compat").front()));
    });
}

/// NVIDIA's toolkit leaves a folder with more than one alone.
CompatFolder compat_in(HostFiles& files, const std::string& folder, bool forced) {
    const Strings found = files.expand(files.root() + folder + "/libcuda.so.*.*");
    if (found.size() != 1 || driver_in_name(found.front()).empty())
        return {};
    return {found.front().substr(files.root().size()), driver_in_name(found.front()),
            branches_in_note(files, found.front()), forced, parts_of_driver(files, found.front())};
}

bool is_where_host_mounts(const std::string& folder) {
    return glob_match_any({"/usr/lib/*-linux-gnu", "/lib/*-linux-gnu", "/usr/lib64", "/lib64", "/usr/lib", "/lib"},
                          folder);
}

void add_from_folder(HostFiles& files, const std::string& folder, bool precedes_host, ContainerImage& image) {
    for (const char* pattern : {"/libcuda.so.*", "/libnvidia-ml.so.*"}) {
        for (const std::string& path : files.expand(files.root() + folder + pattern)) {
            const BinaryPtr library = files.open(path);
            const std::string real = files.real_path(path);
            if (!library || is_in_compat(files, path))
                continue;
            DriverFile file{path.substr(files.root().size()), DriverFileKind::real, driver_in_name(real), precedes_host,
                            parts_of_driver(files, path)};
            if (library->content == Content::empty)
                file.kind = DriverFileKind::placeholder;
            else if (library->is_driver_stub || contains(real, "/stubs/"))
                file.kind = DriverFileKind::stub;
            if (!any_of(image.driver_files,
                        [&](const DriverFile& other) { return files.real_path(files.root() + other.path) == real; }))
                image.driver_files.push_back(std::move(file));
        }
    }
}

}  // namespace

void add_driver_files(HostFiles& files, const Values& environment, ContainerImage& image) {
    image.compat = compat_in(files, "/usr/local/cuda/compat", false);
    Strings on_path;
    for (const std::string& folder : words(value_of(environment, "LD_LIBRARY_PATH"), ":")) {
        if (folder.starts_with('/'))
            add_unique(on_path, paths::normalise(folder));
    }
    // The toolkit's own drop-in comes first in the cache, so only the variable can put a folder before the host's.
    const auto host = std::ranges::find_if(on_path, is_where_host_mounts);
    const Strings earlier(on_path.begin(), host);
    Strings folders = on_path;
    append(folders, configured_library_folders(files));
    append(folders, {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"});
    for (const std::string& folder : folders) {
        const bool precedes_host = has(earlier, folder);
        // Other runtimes mount the host's driver here, and 32-bit copies are passed over.
        if (folder.starts_with("/usr/local/nvidia/") || contains(folder, "i386") || folder.ends_with("32"))
            continue;
        if (!is_in_compat(files, files.root() + folder))
            add_from_folder(files, folder, precedes_host, image);
        else if (CompatFolder compat = compat_in(files, folder, true);
                 precedes_host && !compat.path.empty() && !image.compat.forced)
            image.compat = std::move(compat);
    }
}

}  // namespace triage
