#include "core/collect/machine/installations.h"

#include "core/base/containers.h"
#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/knowledge/knowledge.h"
#include "core/knowledge/libraries.h"
#include "core/loader/load.h"

namespace triage {
namespace {

Strings expand_all(FileSystem& files, const std::string& base, const Strings& patterns) {
    Strings found;
    for (const std::string& pattern : patterns)
        append(found, files.expand(paths::join(base, pattern)));
    return found;
}

Strings each_once(FileSystem& files, const Strings& paths) {
    Strings kept;
    Strings real;
    for (const std::string& path : paths) {
        add_unique(real, files.real_path(path));
        if (real.size() > kept.size())
            kept.push_back(path);
    }
    return kept;
}

Version stated_toolkit_version(FileSystem& files, const std::string& path) {
    const std::string json = files.read_text(path + "/version.json");
    const std::string header = files.read_text(path + "/include/cuda_runtime_api.h");
    const int number = to_int(before(trim(after(header, "#define CUDART_VERSION")), "\n"));
    for (const Version& version : {Version(after(after(after(after(json, "\"cuda\""), "\"version\""), ":"), "\"")),
                                   Version(after(files.read_text(path + "/version.txt"), "CUDA Version ")),
                                   number > 0 ? Version::from_cuda(number) : Version()}) {
        if (version)
            return version;
    }
    return Version(files.origin(path + "/bin").version);
}

}  // namespace

Strings site_packages_of(FileSystem& files, const std::string& prefix) {
    Strings sites =
        expand_all(files, prefix, {"lib*/python*/*-packages", "local/lib*/python*/*-packages", "lib*/site-packages"});
    // conda links python3.1 to python3.11, for tools that read one digit.
    std::erase_if(sites, [&](const std::string& site) {
        const std::string real = files.real_path(paths::parent(site));
        return paths::name(real) != paths::name(paths::parent(site)) &&
               paths::parent(real) == files.real_path(paths::parent(paths::parent(site)));
    });
    return each_once(files, sites);
}

Strings nvidia_wheel_folders(FileSystem& files, const std::string& site_packages) {
    return expand_all(files, site_packages, {"nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/x86_64", "cusparselt/lib"});
}

Strings environment_library_folders(FileSystem& files, const std::string& prefix) {
    Strings found = expand_all(files, prefix, {"lib", "Library/bin", "Library/bin/x64", "bin"});
    for (const std::string& site : site_packages_of(files, prefix)) {
        append(found, nvidia_wheel_folders(files, site));
        for (const PackageRecord& package : package_records())
            append(found, expand_all(files, site, package.library_folders));
    }
    return found;
}

Strings Installations::folders(std::string_view what) const {
    Strings found;
    for (std::string pattern : likely_folder_patterns(platform_, what)) {
        if (pattern.starts_with('{')) {
            const std::string value = value_of(environment_, before(pattern.substr(1), "}"));
            pattern = paths::is_absolute(value) ? value + std::string(after(pattern, "}")) : "";
        }
        if (const std::string host = pattern.empty() ? "" : files_.to_host(pattern, platform_); !host.empty())
            append(found, files_.expand(files_.match_case(host)));
    }
    std::erase_if(found, [this](const std::string& path) { return !files_.is_folder(path); });
    return each_once(files_, found);
}

Strings Installations::listed_in(std::string_view variable) const {
    Strings found;
    for (const std::string& item :
         words(value_of(environment_, variable), platform_ == Platform::windows ? ";" : ":")) {
        if (paths::is_absolute(item))
            found.push_back(files_.to_host(item, platform_));
    }
    return found;
}

Strings Installations::toolkit_library_folders(const std::string& toolkit) const {
    const bool windows = platform_ == Platform::windows;
    return expand_all(
        files_, toolkit,
        windows ? Strings{"bin", "bin/x64"} : Strings{"lib64", "lib", "targets/*/lib", "lib/*-linux-gnu"});
}

Toolkit Installations::describe_toolkit(const std::string& path) const {
    const bool windows = platform_ == Platform::windows;
    const auto first = [&](const Strings& folders, const std::string& pattern) {
        Strings found;
        for (const std::string& folder : folders)
            append(found, files_.expand(paths::join(folder, pattern)));
        return found.empty() ? "" : found.front();
    };
    Toolkit toolkit{.path = path,
                    .version = stated_toolkit_version(files_, path).text(),
                    .nvcc = first({path + "/bin"}, windows ? "nvcc.exe" : "nvcc"),
                    .runtime_path = first(toolkit_library_folders(path), windows ? "cudart64_*.dll" : "libcudart.so.*"),
                    .nvrtc_path = first(toolkit_library_folders(path), windows ? "nvrtc64_*_0.dll" : "libnvrtc.so.*")};
    if (toolkit.version.empty() && !toolkit.runtime_path.empty())
        toolkit.version = library_version(files_, toolkit.runtime_path, files_.open(toolkit.runtime_path).get());
    return toolkit;
}

std::vector<Toolkit> Installations::toolkits() const {
    Strings paths;
    for (const std::string& folder : listed_in("PATH")) {
        for (const std::string& nvcc : expand_all(files_, folder, {"nvcc", "nvcc.exe"})) {
            // A script that starts nvcc is no toolkit, except for Debian's, which stands for the one in /usr.
            const BinaryPtr binary = files_.open(nvcc);
            if (binary && (binary->loadable || nvcc == "/usr/bin/nvcc"))
                paths.push_back(paths::parent(paths::parent(files_.real_path(nvcc))));
        }
    }
    const bool first_is_on_path = !paths.empty();
    append(paths, folders("toolkit"));
    std::vector<Toolkit> found;
    for (const std::string& path : each_once(files_, paths)) {
        if (Toolkit toolkit = describe_toolkit(path); !toolkit.nvcc.empty() || !toolkit.runtime_path.empty())
            found.push_back(std::move(toolkit));
    }
    if (first_is_on_path && !found.empty())
        found.front().active = true;
    return found;
}

Strings Installations::python_environments() const {
    Strings prefixes = folders("python");
    const std::string home = value_of(environment_, platform_ == Platform::windows ? "USERPROFILE" : "HOME");
    for (const std::string& line :
         words(decode_unicode(files_.read_text(files_.to_host(home + "/.conda/environments.txt", platform_))), "\r\n"))
        prefixes.push_back(files_.to_host(line, platform_));
    std::erase_if(prefixes, [this](const std::string& prefix) {
        return prefix.empty() || (!files_.is_folder(prefix + "/conda-meta") &&
                                  !any_of(site_packages_of(files_, prefix), [this](const std::string& site) {
                                      return !files_.expand(site + "/*.dist-info").empty() ||
                                             !nvidia_wheel_folders(files_, site).empty();
                                  }));
    });
    return each_once(files_, prefixes);
}

Strings Installations::library_folders() const {
    Strings found;
    for (const std::string& toolkit : folders("toolkit"))
        append(found, toolkit_library_folders(toolkit));
    for (const std::string& prefix : python_environments())
        append(found, environment_library_folders(files_, prefix));
    append(found, folders("libraries"));
    return found;
}

Strings Installations::libraries(const std::string& pattern) const {
    const bool windows = platform_ == Platform::windows;
    Strings places = listed_in(windows ? "PATH" : "LD_LIBRARY_PATH");
    for (const std::string& path : windows ? Strings() : files_.ld_cache().paths_starting(before(pattern, "*")))
        add_unique(places, paths::parent(files_.to_host(path, platform_)));
    append(places, library_folders());
    if (!windows)
        append(places, expand_all(files_, files_.to_host("/usr", platform_), {"lib64", "lib/*-linux-gnu"}));
    Strings found;
    for (const std::string& folder : places)
        append(found, files_.expand(paths::join(folder, pattern)));
    std::erase_if(found, [this](const std::string& path) { return !files_.is_file(path); });
    return each_once(files_, found);
}

}  // namespace triage
