#include "core/collect/python/python_context.h"

#include "core/base/containers.h"
#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/collect/machine/installations.h"
#include "core/collect/python/search_path.h"
#include "core/knowledge/conda_packages.h"

namespace triage {
namespace {

Version from_digits(std::string_view text) {
    const std::string digits = Version(text).text();
    return digits.size() < 2 || contains(digits, ".") ? Version(digits)
                                                      : Version(to_int(digits.substr(0, 1)), to_int(digits.substr(1)));
}

/// prefix/lib/python3.X/site-packages or prefix/Lib/site-packages.
std::string prefix_above(const std::string& site) {
    if (!paths::name(site).ends_with("-packages"))
        return {};
    const std::string above = paths::parent(site);
    if (paths::name(above).starts_with("python"))
        return paths::parent(paths::parent(above));
    return lower(paths::name(above)) == "lib" ? paths::parent(above) : "";
}

std::string first_file(HostFiles& files, const Strings& candidates) {
    const std::string* found =
        find_first(candidates, [&files](const std::string& path) { return files.is_file(path); });
    return found != nullptr ? *found : "";
}

void find_interpreter(HostFiles& files, PythonContext& context) {
    const std::string& prefix = context.prefix;
    for (const std::string& line : words(decode_unicode(files.read_text(prefix + "/pyvenv.cfg")), "\r\n"))
        context.settings.emplace(lower(trim(before(line, "="))), trim(after(line, "=")));
    if (context.program.empty())
        context.program = first_file(files, {prefix + "/bin/python", prefix + "/bin/python3", prefix + "/python.exe",
                                             prefix + "/Scripts/python.exe"});
    const std::string base = files.to_host(value_of(context.settings, "home"), Platform::windows);
    context.interpreter = first_file(files, {base + "/python.exe", context.program});
    std::stable_partition(
        context.site_packages.begin(), context.site_packages.end(), [&context](const std::string& site) {
            return paths::has_extension(context.program, ".exe") == (lower(paths::name(paths::parent(site))) == "lib");
        });
    const std::string above_site(paths::name(paths::parent(context.site_packages.front())));
    context.platform = lower(above_site) == "lib" ? Platform::windows : Platform::gnu_linux;

    std::vector<Version> stated{Version(after(above_site, "python")), Version(value_of(context.settings, "version")),
                                Version(value_of(context.settings, "version_info")),
                                Version(after(paths::name(files.real_path(context.interpreter)), "python"))};
    for (const std::string& dll : files.expand(prefix + "/python3*.dll"))
        stated.push_back(python_of_dll(dll));
    if (const Version* version = find_first(stated, [](const Version& each) { return each.count() >= 2; }))
        context.version = version->release();
}

PythonContext around_program(HostFiles& files, const std::string& path) {
    const std::string folder = paths::parent(path);
    const bool in_subfolder = has(Strings{"bin", "scripts"}, lower(paths::name(folder)));
    PythonContext context{.prefix = in_subfolder ? paths::parent(folder) : folder, .program = path};
    context.site_packages = site_packages_of(files, context.prefix);
    // One prefix may serve several versions of Python.
    if (const Version own(after(paths::name(files.real_path(path)), "python")); own.count() >= 2) {
        std::erase_if(context.site_packages, [&own](const std::string& site) {
            const Version version(after(paths::name(paths::parent(site)), "python"));
            return version && (version.first() != own.first() || (version.count() >= 2 && version != own));
        });
    }
    return context;
}

}  // namespace

std::optional<PythonContext> find_python_context(HostFiles& files, const std::string& path) {
    PythonContext context;
    if (!files.is_folder(path) && is_python_program(path))
        context = around_program(files, path);
    else if (files.is_folder(path))
        context = {.prefix = path, .site_packages = site_packages_of(files, path)};
    // An environment that conda made for one GPU application may have no Python, and is mended as any other.
    if (context.site_packages.empty() && files.is_folder(path + "/conda-meta") &&
        any_of(list_conda_packages(files, path),
               [](const auto& each) { return conda_family_of(each.first) != nullptr; }))
        context.site_packages = {
            path + (files.is_folder(path + "/Library") ? "/Lib/site-packages" : "/lib/python/site-packages")};
    for (std::string folder = path; context.site_packages.empty() && paths::parent(folder) != folder;
         folder = paths::parent(folder)) {
        // A PyInstaller folder has metadata too, but it is an application.
        if (files.is_folder(folder) && is_site_packages(files, folder) && !files.is_file(folder + "/base_library.zip"))
            context = {.prefix = prefix_above(folder), .site_packages = {folder}};
    }
    if (context.site_packages.empty())
        return std::nullopt;
    if (!context.prefix.empty())
        find_interpreter(files, context);
    add_search_path(files, context);
    return context;
}

bool is_python_program(std::string_view path) {
    const std::string name = lower(paths::name(path));
    const std::string_view stem = before(name, ".exe");
    return stem.starts_with("python") && stem.find_first_not_of("0123456789.wt", 6) == std::string_view::npos;
}

bool has_extension_module_name(std::string_view path) {
    return paths::has_extension(path, ".pyd") || python_of_extension(path) || contains(paths::name(path), ".abi3.");
}

bool is_extension_module(std::string_view path, const Binary& binary) {
    const std::string module(before(paths::name(path), "."));
    return has_extension_module_name(path) ||
           (binary.elf && (binary.exports("PyInit_" + module) || binary.exports("init" + module)));
}

Version python_of_extension(std::string_view path) {
    const std::string_view name = paths::name(path);
    return from_digits(contains(name, ".cpython-") ? after(name, ".cpython-") : after(name, ".cp"));
}

Version python_of_dll(std::string_view name) {
    const std::string file = lower(paths::name(name));
    const Version version = glob_match("python3*.dll", file) ? from_digits(after(file, "python")) : Version();
    return version.count() >= 2 ? version : Version();
}

}  // namespace triage
