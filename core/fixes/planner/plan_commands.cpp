#include "core/fixes/planner/plan_commands.h"

#include "core/base/containers.h"
#include "core/fixes/commands.h"

namespace triage {
namespace {

/// Another name of the family shares its files. And pip takes an installed 2.8.0+cpu to satisfy ==2.8.0.
Strings in_the_way(const Selection& selection, const Installer& installer) {
    Strings names;
    if (installer.environment() == nullptr)
        return names;
    for (const auto& entry : installer.environment()->installed) {
        const std::string& name = entry.first;
        const std::string& version = entry.second.version;
        const auto blocks = [&](const Build* build) {
            if (name == build->install.name)
                return contains(version, "+") && before(version, "+") == build->version;
            return family_of(name) == build->family && name != "jaxlib" &&
                   !contains(name, std::to_string(build->cuda.first()));
        };
        if (any_of(selection, blocks))
            names.push_back(name);
    }
    return names;
}

/// torch pins some of the toolkit's wheels apart from the toolkit, so an extra that asks for the toolkit cannot be met.
bool borrows_from_torch(const Build& build, const Selection& selection) {
    const auto asks_for_toolkit = [](const Build* each) {
        return any_of(each->requirements,
                      [](const Requirement& requirement) { return requirement.name == "cuda-toolkit"; });
    };
    return asks_for_toolkit(&build) && any_of(selection, [&](const Build* other) {
               return other->family->name == "torch" && asks_for_toolkit(other);
           });
}

/// Paddle before 3 asks for libcublas.so, and the wheels have only libcublas.so.11.
std::vector<Command> link_commands(const Installer& installer) {
    return installer.python({"-c",
                             "import glob, os, sysconfig; [os.symlink(p, p.rsplit(\".so\", 1)[0] + \".so\") for p in "
                             "glob.glob(sysconfig.get_path(\"purelib\") + \"/nvidia/cu[bd]*/lib/*.so.*\") "
                             "if not os.path.exists(p.rsplit(\".so\", 1)[0] + \".so\")]"});
}

}  // namespace

std::vector<Command> path_commands(const Installer& installer, Platform platform) {
    const bool windows = platform == Platform::windows;
    const std::string code =
        std::string("import glob, os, sysconfig; print(os.pathsep.join(glob.glob(sysconfig.get_path('purelib') + ") +
        (windows ? "'/nvidia/**/bin*/**/', recursive=True)))" : "'/nvidia/*/lib')))");
    std::vector<Command> commands = installer.python({"-c", code});
    for (Command& command : commands) {
        if (!windows)
            command.text = "export LD_LIBRARY_PATH=\"$(" + replace_all(command.text, quote_sh(code), '"' + code + '"') +
                           ")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"";
        else if (command.shell == Shell::cmd)
            command.text =
                R"(for /f "usebackq delims=" %i in (`call )" + command.text + R"(`) do set "PATH=%i;%PATH%")";
        else
            command.text = "$env:PATH = (" + command.text + ") + ';' + $env:PATH";
    }
    return commands;
}

std::vector<Command> commands_for(const Selection& selection, const Installer& installer, Platform platform) {
    const Strings obstacles = in_the_way(selection, installer);
    std::vector<Command> commands = obstacles.empty() ? std::vector<Command>() : installer.uninstall(obstacles);
    std::map<std::string, Strings> by_index;
    Strings from_source;
    Strings additions;
    for (const Build* build : selection) {
        (build->from_source ? from_source : by_index[build->index])
            .push_back(borrows_from_torch(*build, selection) ? build->install.name + "==" + build->version
                                                             : build->pinned());
        for (const std::string& addition : build->additions) {
            const std::string name = parse_requirement(addition).name;
            if (!any_of(selection, [&name](const Build* other) { return other->install.name == name; }))
                add_unique(additions, addition);
        }
    }
    // PyTorch's index stands alone, so that no installer prefers a build from PyPI, or a stale package from there.
    Strings from_pypi = by_index[""];
    const bool needs_pypi = !from_pypi.empty() || !additions.empty();
    for (auto [index, pins] : by_index) {
        if (index.empty())
            continue;
        append(from_pypi, pins);
        append(pins, {contains(index, "pytorch") ? "--index-url" : "--extra-index-url", index});
        append(commands, installer.install_by_pip(pins));
    }
    append(from_pypi, additions);
    if (needs_pypi)
        append(commands, installer.install_by_pip(from_pypi));
    if (!from_source.empty()) {
        append(commands, installer.install_by_pip({"setuptools", "wheel", "packaging", "ninja", "psutil"}));
        from_source.insert(from_source.begin(), {"--no-build-isolation", "--no-cache-dir"});
        for (const Build* build : selection) {
            if (build->from_source && installer.has(build->install.name))
                append(commands, installer.uninstall({build->install.name}));
        }
        append(commands, installer.install_by_pip(from_source));
    }
    if (platform != Platform::windows &&
        any_of(selection, [](const Build* build) { return build->family->name == "paddle" && needs_path(*build); }))
        append(commands, link_commands(installer));
    if (any_of(selection, [](const Build* build) { return needs_path(*build); }))
        append(commands, path_commands(installer, platform));
    return commands;
}

bool needs_path(const Build& build) {
    return build.family->needs_path ||
           any_of(build.additions, [](const std::string& each) { return each.starts_with("nvidia-"); });
}

std::string names_of(const Selection& selection) {
    Strings names;
    for (const Build* build : selection)
        names.push_back(build->install.name + " " + build->version);
    return join(names, ", ");
}

std::string cuda_of(const Selection& selection) {
    const auto* first = find_first(selection, [](const Build* build) { return static_cast<bool>(build->cuda); });
    return first != nullptr ? (*first)->cuda.text() : "";
}

bool is_on_pypi(const Selection& selection) {
    return all_of(selection, [](const Build* build) { return build->is_on_pypi(); });
}

}  // namespace triage
