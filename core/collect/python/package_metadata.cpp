#include "core/collect/python/package_metadata.h"

#include <nlohmann/json.hpp>

#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/base/version.h"
#include "core/knowledge/frameworks.h"

namespace triage {
namespace {

/// "nvidia-cudnn-cu12 (==9.1.0.70) ; platform_system == 'Linux'".
void add_requirement(Distribution& package, std::string_view line) {
    const std::string_view wanted = trim(before(line, ";"));
    const std::string_view name = wanted.substr(0, wanted.find_first_of(" ([<>=!~"));
    package.requirements.emplace(canonical_package_name(name), Version(trim(after(wanted, "=="))).text());
}

Strings strings_in(const std::string& json_text, const char* field) {
    const auto json = nlohmann::json::parse(json_text, nullptr, false);
    Strings found;
    if (json.is_object() && json.contains(field) && json[field].is_array()) {
        for (const auto& item : json[field]) {
            if (item.is_string())
                found.push_back(item.get<std::string>());
        }
    }
    return found;
}

}  // namespace

bool is_site_packages(FileSystem& files, const std::string& folder) {
    const std::string name = lower(paths::name(folder));
    // Listing every folder above every library would cost more than the rest of a check.
    const bool system_folder = glob_match_any({"/usr", "/usr/lib*", "/lib*"}, folder);
    return name == "site-packages" || name == "dist-packages" ||
           (!system_folder && !files.expand(folder + "/*.dist-info").empty());
}

std::vector<Distribution> read_distributions(FileSystem& files, const std::string& site_packages) {
    std::vector<Distribution> packages;
    for (const std::string& folder : files.expand(site_packages + "/*.dist-info")) {
        const std::string_view stem = before(paths::name(folder), ".dist-info");
        Distribution& package = packages.emplace_back(
            Distribution{canonical_package_name(before(stem, "-")), std::string(after(stem, "-"))});
        package.record = folder + "/RECORD";
        const std::string record = files.read_text(package.record);
        for (std::string_view rest = record; !rest.empty(); rest = after(rest, "\n")) {
            if (const std::string_view path = before(before(rest, "\n"), ","); has_library_name(path))
                package.binaries.push_back(paths::normalise(paths::with_slashes(path)));
        }
        // Without a RECORD, a package is taken to own the folder of its name.
        const std::string own = replace_all(package.name, "-", "_");
        for (const char* depth : {"/*", "/*/*", "/*/*/*"}) {
            for (const std::string& path :
                 record.empty() ? files.expand(paths::join(site_packages, own) + depth) : Strings()) {
                if (has_library_name(path))
                    package.binaries.push_back(path.substr(site_packages.size() + 1));
            }
        }
        package.installer = trim(files.read_text(folder + "/INSTALLER")) == "conda" ? "conda" : "pip";
        const std::string metadata =
            package.binaries.empty() ? "" : decode_unicode(files.read_text(folder + "/METADATA"));
        for (const std::string& line : split(metadata, "\n")) {
            if (lower(before(line, ":")) == "requires-dist")
                add_requirement(package, after(line, ":"));
        }
    }
    return packages;
}

std::vector<Distribution> read_conda_packages(FileSystem& files, const std::string& environment) {
    std::vector<Distribution> packages;
    for (const std::string& path : files.expand(environment + "/conda-meta/*.json")) {
        // name-version-build.json. Only GPU packages are worth parsing megabytes of file lists for.
        Strings parts = split(paths::name(path), "-");
        if (parts.size() < 3 ||
            !glob_match_any({"*cu*", "*nccl*", "*nv*", "*torch*", "*stdcxx*", "*tensorrt*"}, parts[0]))
            continue;
        const std::string version = parts[parts.size() - 2];
        parts.resize(parts.size() - 2);
        Distribution& package = packages.emplace_back(
            Distribution{join(parts, "-"), version, "conda", strings_in(files.read_text(path), "files")});
        std::erase_if(package.binaries, [](const std::string& file) { return !has_library_name(file); });
    }
    return packages;
}

Strings read_conda_requirements(FileSystem& files, const std::string& folder) {
    Strings names;
    for (const std::string& requirement : strings_in(files.read_text(folder + "/info/index.json"), "depends"))
        names.emplace_back(before(requirement, " "));
    return names;
}

}  // namespace triage
