#include "core/collect/python/package_metadata.h"

#include <nlohmann/json.hpp>

#include "core/base/containers.h"
#include "core/base/encoding.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/formats/python/direct_url.h"
#include "core/knowledge/conda_packages.h"

namespace triage {
namespace {

void add_requirement(Distribution& package, std::string_view text) {
    if (Requirement requirement = parse_requirement(text); !requirement.name.empty())
        package.requirements.push_back(std::move(requirement));
}

/// METADATA and PKG-INFO start with fields like those of an e-mail, and an empty line ends them.
void read_fields(std::string_view text, Distribution& package) {
    for (; !text.empty(); text = after(text, "\n")) {
        const std::string_view line = before(text, "\n");
        if (line.empty() || line == "\r")
            break;
        const std::string_view field = before(line, ":");
        if (equal_ignoring_case(field, "requires-dist"))
            add_requirement(package, after(line, ":"));
        else if (equal_ignoring_case(field, "version") && package.version.empty())
            package.version = trim(after(line, ":"));
    }
}

/// An egg lists its requirements under headings such as [extra:marker].
void read_egg_requirements(const std::string& text, Distribution& package) {
    std::string condition;
    for (const std::string& line : words(text, "\r\n")) {
        if (!line.starts_with('[')) {
            add_requirement(package, line + condition);
            continue;
        }
        const std::string heading(before(line.substr(1), "]"));
        const std::string extra(before(heading, ":"));
        Strings parts = extra.empty() ? Strings() : Strings{"extra == '" + extra + "'"};
        if (contains(heading, ":"))
            parts.push_back("(" + std::string(after(heading, ":")) + ")");
        condition = ";" + join(parts, " and ");
    }
}

void read_record(std::string_view text, Distribution& package) {
    std::string_view last_top;
    int* source_count = nullptr;
    for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
        end = std::min(text.find('\n'), text.size());
        const std::string_view path = text.substr(0, std::min(text.substr(0, end).find(','), end));
        // Headers are most of a framework's files.
        if (path.ends_with(".h") && path.starts_with(last_top) && path.substr(last_top.size()).starts_with('/'))
            continue;
        if (!path.ends_with(".py") && !path.ends_with(".pyc") && (has_library_name(path) || has_gpu_code_name(path)))
            package.binaries.push_back(paths::normalise(paths::with_slashes(path)));
        const std::string_view top = before(before(path, "/"), "\\");
        if (top.ends_with("-info") || top.starts_with('.') || top.empty() || top == "__pycache__")
            continue;
        if (std::exchange(last_top, top) != top) {
            add_unique(package.top_names, top);
            source_count = &package.source_counts[std::string(top)];
        }
        *source_count += static_cast<int>(path.ends_with(".py") && !is_among_headers(path));
    }
}

/// Without a RECORD, a package is taken to own the folders that it lists, or else the one of its name.
void claim_folders(FileSystem& files, const std::string& metadata, Distribution& package) {
    package.top_names = words(files.read_text(metadata + "/top_level.txt"));
    if (package.top_names.empty())
        package.top_names = {replace_all(package.name, "-", "_")};
    for (const std::string& top : package.top_names) {
        for (const char* depth : {"/*", ".libs/*", "/*/*", "/*/*/*"}) {
            for (const std::string& path : files.expand(paths::join(package.site, top) + depth)) {
                if (has_library_name(path))
                    package.binaries.push_back(path.substr(package.site.size() + 1));
            }
        }
    }
}

/// The metadata's own name is name-version.dist-info, or name-version-py3.8.egg-info with all but the name optional.
Distribution read_distribution(FileSystem& files, const std::string& site, const std::string& metadata) {
    const bool is_egg = paths::has_extension(metadata, ".egg-info");
    const std::string_view name = paths::name(metadata);
    const std::string_view stem = name.substr(0, name.rfind('.'));
    Distribution package{.name = canonical_package_name(before(stem, "-")),
                         .version = std::string(before(after(stem, "-"), "-")),
                         .record = metadata + "/RECORD",
                         .site = site};
    const std::string installer(trim(files.read_text(metadata + "/INSTALLER")));
    package.installer = installer == "conda" || installer == "uv" ? installer : "pip";
    package.names_installer = !installer.empty();
    package.from_poetry = installer.starts_with("Poetry");
    // An egg keeps no note of its origin, and conda's names the folder in which its packager built it.
    if (is_egg || installer == "conda")
        package.origin.kind = Provenance::Kind::unknown;
    else if (const std::string note = files.read_text(metadata + "/direct_url.json"); !note.empty())
        package.origin = parse_direct_url(decode_unicode(note));
    read_fields(decode_unicode(files.read_text(metadata + (is_egg ? "/PKG-INFO" : "/METADATA"))), package);
    if (is_egg && package.requirements.empty())
        read_egg_requirements(files.read_text(metadata + "/requires.txt"), package);
    if (const std::string record = files.read_text(package.record); record.empty())
        claim_folders(files, metadata, package);
    else
        read_record(record, package);
    return package;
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

/// The keys are in alphabetical order, and after "files" comes the same list again with a hash for each.
void read_conda_record(const std::string& text, Distribution& package) {
    using Json = nlohmann::json;
    struct Enough {};
    std::string key;
    const auto take = [&](int depth, Json::parse_event_t event, const Json& value) {
        if (depth == 1 && event == Json::parse_event_t::key) {
            if (std::exchange(key, value.get<std::string>()) == "files" && !package.channel.empty())
                throw Enough();
        } else if (event == Json::parse_event_t::value && value.is_string()) {
            const auto& word = value.get_ref<const std::string&>();
            const std::string_view in_site = after(word, "site-packages/");
            if (depth == 1 && key == "channel")
                package.channel = word;
            else if (key == "files" && after(in_site, "/") == "__init__.py")
                package.top_names.push_back(word);
            else if (key == "files" && has_library_name(word))
                package.binaries.push_back(word);
            return false;
        }
        return true;
    };
    try {
        std::ignore = Json::parse(text, take, false);
    } catch (const Enough&) {
        // The rest is not wanted.
    }
}

}  // namespace

bool is_among_headers(std::string_view path) {
    return contains(path, "/include/") || path.ends_with("/include");
}

bool is_site_packages(FileSystem& files, const std::string& folder) {
    const std::string name = lower(paths::name(folder));
    // Listing every folder above every library would cost more than the rest of a check.
    const bool system_folder =
        glob_match_any({"/usr", "/usr/lib*", "/lib*", "/usr/bin", "/usr/sbin", "/bin", "/sbin"}, folder);
    return name == "site-packages" || name == "dist-packages" ||
           (!system_folder && !files.expand(folder + "/*.dist-info").empty());
}

std::vector<RecordedFile> parse_record(std::string_view text) {
    std::vector<RecordedFile> recorded;
    for (; !text.empty(); text = after(text, "\n")) {
        const std::string_view line = before(text, "\n");
        recorded.push_back({before(line, ","), parse_integer(trim(after(after(line, ","), ",")))});
    }
    return recorded;
}

std::vector<Distribution> read_distributions(FileSystem& files, const std::string& site_packages) {
    Strings folders = files.expand(site_packages + "/*.dist-info");
    append(folders, files.expand(site_packages + "/*.egg-info"));
    std::vector<Distribution> packages(folders.size());
    parallel_for(folders.size(),
                 [&](std::size_t i) { packages[i] = read_distribution(files, site_packages, folders[i]); });
    return packages;
}

std::map<std::string, CondaPackage, std::less<>> list_conda_packages(FileSystem& files,
                                                                     const std::string& environment) {
    std::map<std::string, CondaPackage, std::less<>> packages;
    for (const std::string& path : files.expand(environment + "/conda-meta/*-*-*.json")) {
        // name-version-build.json
        Strings parts = split(before(paths::name(path), ".json"), "-");
        const CondaPackage package{parts[parts.size() - 2], parts.back()};
        parts.resize(parts.size() - 2);
        packages.emplace(join(parts, "-"), package);
    }
    return packages;
}

std::vector<Distribution> read_conda_packages(FileSystem& files, const std::string& environment) {
    std::vector<Distribution> packages;
    for (const auto& [name, package] : list_conda_packages(files, environment)) {
        if (conda_family_of(name) != nullptr ||
            glob_match_any({"*cu*", "*nccl*", "*nv*", "*torch*", "*stdcxx*", "*tensorrt*"}, before(name, "-")))
            packages.push_back(
                {.name = name,
                 .version = package.version,
                 .installer = "conda",
                 .record = environment + "/conda-meta/" + name + "-" + package.version + "-" + package.build + ".json",
                 .site = environment});
    }
    for (Distribution& package : packages)
        read_conda_record(files.read_text(package.record), package);
    return packages;
}

Strings read_conda_requirements(FileSystem& files, const std::string& folder) {
    Strings names;
    for (const std::string& requirement : strings_in(files.read_text(folder + "/info/index.json"), "depends"))
        names.emplace_back(before(requirement, " "));
    return names;
}

}  // namespace triage
