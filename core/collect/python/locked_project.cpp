#include "core/collect/python/locked_project.h"

#include <re2/re2.h>

#include "core/base/containers.h"
#include "core/base/paths.h"

// uv keeps a project's environment in .venv, beside uv.lock, and pixi keeps its own in .pixi/envs/NAME. Only what the
// project itself asks for is read here, since both tools refuse to remove anything else.
namespace triage {
namespace {

/// uv writes the project as the package whose source is ".", with one inline table for each of its requirements.
void read_uv_lock(const std::string& lock, LockedProject& project) {
    static const RE2 own_list(
        R"(source = \{ (?:virtual|editable) = "\." \}(?s:.*?)\nrequires-dist = \[((?s:.*?\}),?\s*)\])");
    static const RE2 entry(R"re(\{ name = "([^"]+)"([^}]*)\})re");
    static const RE2 source(R"(, (?:index|git|url|path|directory|editable) = )");
    re2::StringPiece rest;
    RE2::PartialMatch(lock, own_list, &rest);
    for (std::string name, details; RE2::FindAndConsume(&rest, entry, &name, &details);) {
        if (!contains(details, "extra =="))
            add_unique(project.declared, name);
    }
    rest = lock;
    for (std::string name, details; RE2::FindAndConsume(&rest, entry, &name, &details);) {
        if (RE2::PartialMatch(details, source))
            add_unique(project.sourced, name);
    }
}

/// pixi.lock does not say what was asked for. In the manifest that is a key, or the start of a requirement.
void read_pixi_manifest(const std::string& manifest, LockedProject& project) {
    static const RE2 entry(R"((?m)(?:^[ \t]*|["']|dependencies\.)([A-Za-z][\w-]*)([^\n"']*))");
    re2::StringPiece rest(manifest);
    for (std::string name, details; RE2::FindAndConsume(&rest, entry, &name, &details);) {
        add_unique(project.declared, canonical_package_name(name));
        if (details.starts_with(']') || contains(details, "{"))
            add_unique(project.sourced, canonical_package_name(name));
    }
    project.declared_conda = project.declared;
}

}  // namespace

LockedProject locked_project_of(HostFiles& files, const PythonContext& python) {
    const std::string parent = paths::parent(python.prefix);
    const bool is_pixis = parent.ends_with("/.pixi/envs");
    const std::string folder = is_pixis ? paths::parent(paths::parent(parent)) : parent;
    const std::string lock = paths::join(folder, is_pixis ? "pixi.lock" : "uv.lock");
    const std::string own_manifest = paths::join(folder, "pixi.toml");
    const std::string manifest =
        is_pixis && files.is_file(own_manifest) ? own_manifest : paths::join(folder, "pyproject.toml");
    if ((!is_pixis && paths::name(python.prefix) != ".venv") || !files.is_file(lock) || !files.is_file(manifest))
        return {};
    LockedProject project{is_pixis ? "pixi" : "uv", files.to_target(manifest, python.platform)};
    if (is_pixis)
        read_pixi_manifest(files.read_text(manifest), project);
    else
        read_uv_lock(files.read_text(lock), project);
    return project;
}

}  // namespace triage
