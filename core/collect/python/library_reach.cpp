#include "core/collect/python/library_reach.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"
#include "core/knowledge/packages.h"

namespace triage {
namespace {

constexpr std::size_t most_imported_units = 40;

bool mentions(const PythonSource& source, std::string_view word) {
    return any_of(source.strings, [word](const std::string& text) { return has(words(text, "/\\."), word); }) ||
           any_of(source.imports, [word](const PythonImport& each) { return before(each.module, ".") == word; });
}

bool names_library(const PythonSource& source, const std::string& name) {
    // A package that preloads parts of cuDNN knows which of them it needs.
    const std::string stem = library_family(name) == LibraryFamily::cudnn ? "cudnn" : library_stem(name);
    return (source.adds_folders && name.ends_with(".dll")) || any_of(source.strings, [&](const std::string& text) {
               return contains_ignoring_case(text, stem) ||
                      ((contains(text, ".so") || contains(text, ".dll")) && glob_match(paths::name(text), name));
           });
}

std::string top_folder_of(const std::string& path, const Strings& search_path) {
    std::size_t site_length = 0;
    for (const std::string& folder : search_path)
        site_length = paths::is_inside(path, folder) ? std::max(site_length, folder.size()) : site_length;
    return std::string(before(path.substr(site_length + 1), "/"));
}

bool is_of_gpu_stack(const std::string& name) {
    return is_cuda_library(name) || library_family(name) == LibraryFamily::framework;
}

/// Experiments change these variables, and what is remembered of a package holds for one setting of them.
std::string key_for(const Unit& unit, const Values& environment) {
    std::string key = unit.name;
    for (const char* variable : {"LD_LIBRARY_PATH", "LD_PRELOAD", "PATH"})
        key += '\0' + value_of(environment, variable);
    return key;
}

}  // namespace

Strings LibraryReach::copies_of(const std::string& name) const {
    Strings copies;
    for (auto [entry, end] = index_.libraries().equal_range(name); entry != end; ++entry)
        copies.push_back(entry->second);
    return copies;
}

bool LibraryReach::uses_pathfinder(const Unit& unit) const {
    return unit.depends_on("cuda-pathfinder") ||
           any_of(graph_.near_top(unit).loaders, [](const PythonSource* source) { return source->uses_pathfinder; });
}

bool LibraryReach::is_carrier(const Unit& unit) const {
    return !any_of(unit.binaries, has_extension_module_name) && graph_.near_top(unit).loaders.empty() &&
           graph_.near_top(unit).extensions.empty() && graph_.near_top(unit).units.empty() &&
           (unit.name.starts_with("nvidia") ||
            any_of(index_.units(), [&unit](const Unit& other) { return other.lists(unit.name); }));
}

/// Some packages preload only when they are told to. The user's own script may do that, but where an installed
/// application is what imports the package, its sources show whether it does.
bool LibraryReach::awaits_call(const Unit& unit) const {
    const PackageRecord* record = package_record(unit.name);
    if (record == nullptr || record->preload_call.empty())
        return false;
    return awaits_call_.get(&unit, [&] {
        bool has_application = false;
        for (const Unit& other : index_.units()) {
            if (!other.lists(unit.name) || !has(graph_.near_top(other).units, &unit))
                continue;
            has_application = true;
            if (any_of(graph_.all(other).sources, [&](const auto& source) {
                    return contains(files_.read_text(source.first), record->preload_call);
                }))
                return false;
        }
        return has_application;
    });
}

std::string LibraryReach::preloaded_for(const Unit& unit, const std::string& name) const {
    for (const auto& [module, libraries] : python_.preloads) {
        const std::string* path =
            find_first(libraries, [&name](const std::string& each) { return paths::name(each) == name; });
        if (path != nullptr && has(index_.providers_of(module), &unit))
            return *path;
    }
    return {};
}

bool LibraryReach::preloads(const Unit& unit, const std::string& path) const {
    if (awaits_call(unit))
        return false;
    const std::string top = top_folder_of(path, python_.search_path);
    const Unit* owner = index_.unit_of(path);
    if ((top == "nvidia" || (owner != nullptr && is_carrier(*owner))) && uses_pathfinder(unit))
        return true;
    // The names may be in a data file. But who requires a wheel of libraries, and loads some, loads those.
    return names(unit, path) ||
           (owner != nullptr && unit.depends_on(owner->name) && framework_of(unit.name) == nullptr &&
            is_carrier(*owner) && !graph_.near_top(unit).loaders.empty());
}

bool LibraryReach::names(const Unit& unit, const std::string& path) const {
    const std::string top = top_folder_of(path, python_.search_path);
    const std::string key =
        paths::has_extension(path, ".dll") ? lower(paths::name(path)) : std::string(paths::name(path));
    return any_of(graph_.near_top(unit).loaders, [&](const PythonSource* source) {
        return (index_.unit_of(path) == &unit || mentions(*source, top) ||
                (source->uses_pathfinder && top == "nvidia")) &&
               names_library(*source, key);
    });
}

const Unit* LibraryReach::framework_under(const std::string& path, const Binary& binary) const {
    Strings needs = binary.elf ? binary.elf->needed : Strings();
    for (std::size_t i = 0; binary.pe && i < binary.pe->imports.size(); ++i)
        needs.push_back(lower(binary.pe->imports[i].dll));
    for (const std::string& name : needs) {
        for (const std::string& copy : library_family(name) == LibraryFamily::framework ? copies_of(name) : Strings()) {
            const Unit* owner = index_.unit_of(copy);
            const std::string top = pip_package_of(name);
            if (has(index_.providers_of(top), owner) && top_folder_of(path, python_.search_path) != top)
                return owner;
        }
    }
    return nullptr;
}

/// The extension modules that importing a package loads. With just one in its own folder, no source need be read.
Strings LibraryReach::first_modules(const Unit& unit) const {
    Strings all = unit.binaries;
    std::erase_if(all, [this](const std::string& path) {
        const BinaryPtr binary = files_.open(path);
        return !binary || !is_extension_module(path, *binary);
    });
    Strings own = all;
    std::erase_if(own, [&](const std::string& path) { return top_folder_of(path, python_.search_path) != unit.name; });
    if (own.size() == 1)
        return own;
    Strings imported;
    for (const auto& [path, when] : graph_.near_top(unit).extensions)
        imported.push_back(path);
    return imported.empty() ? all : imported;
}

/// Whether the loader's own search fails on a CUDA library, which makes PyTorch preload all that it knows of.
bool LibraryReach::needs_preloads(const Unit& unit, const Values& environment) const {
    return needs_preloads_.get(key_for(unit, environment), [&] {
        return any_of(first_modules(unit), [&](const std::string& path) {
            return files_.is_file(path) &&
                   any_of(simulate_(path, environment, Depth::search_only).faults, [](const LoadFault& fault) {
                       return fault.edge == EdgeKind::needed && fault.kind < FaultKind::mixed_parts &&
                              (is_cuda_library(fault.library) || is_cuda_library(fault.importer));
                   });
        });
    });
}

const Values& LibraryReach::brought_by(const Unit& unit, const Values& environment) const {
    return brought_.get(key_for(unit, environment), [&] {
        Values brought;
        std::set<const Binary*> loaded;
        for (const std::string& path : first_modules(unit)) {
            const BinaryPtr binary = files_.open(path);
            if (!binary || !binary->loadable || loaded.contains(binary.get()))
                continue;
            const Load load = simulate_(path, environment, Depth::frameworks_only);
            for (std::size_t i = 0; i < load.libraries.size(); ++i) {
                const Library& library = load.libraries[i];
                loaded.insert(load.binaries[i].get());
                if (library.path && library.edge == EdgeKind::needed)
                    brought.emplace(binary->pe ? lower(library.name) : library.name, *library.path);
            }
        }
        return brought;
    });
}

/// The toolkit, for a package whose loading code reads the variable that names it.
Strings LibraryReach::from_variables(const Question& question) const {
    const bool windows = question.name.ends_with(".dll");
    const Platform platform = windows ? Platform::windows : Platform::gnu_linux;
    const auto reads = [&](const char* variable) {
        return any_of(graph_.near_top(question.unit).loaders, [&](const PythonSource* source) {
            return has(source->strings, variable) && names_library(*source, question.name);
        });
    };
    Strings folders;
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        const std::string toolkit = value_of(question.environment, variable);
        if (toolkit.empty() || !is_cuda_library(question.name) || !(uses_pathfinder(question.unit) || reads(variable)))
            continue;
        for (const char* folder : {"/lib64", "/lib", "/bin", "/bin/x64"})
            folders.push_back(toolkit + folder);
    }
    if (const std::string list = value_of(question.environment, "PATH"); windows && !list.empty() && reads("PATH"))
        append(folders, words(list, list.starts_with('/') && !contains(list, ";") ? ":" : ";"));
    Strings places;
    for (const std::string& folder : folders) {
        const std::string host = files_.to_host(folder, platform);
        if (const std::string path = files_.match_case(paths::join(host, question.name));
            !host.empty() && files_.is_file(path))
            places.push_back(path);
    }
    return places;
}

HostCopies LibraryReach::own_means(const Question& question, bool found) const {
    const Framework* framework = framework_of(question.unit.name);
    const bool preloads_last = framework != nullptr && framework->preloads_last &&
                               index_.libraries().contains(question.name) &&
                               !(found && needs_preloads(question.unit, question.environment));
    HostCopies copies;
    for (const std::string& copy : copies_of(question.name)) {
        // Whoever made a package saw to it that its own libraries load.
        if (!found && index_.unit_of(copy) == &question.unit)
            copies.fallbacks.push_back(copy);
        else if (!(found && preloads_last) && preloads(question.unit, copy))
            (preloads_last ? copies.fallbacks : copies.preferred).push_back(copy);
    }
    if (!copies.fallbacks.empty() || !copies.preferred.empty())
        return copies;
    if (const std::string conda = paths::join(python_.prefix, "lib/" + question.name);
        is_cuda_library(conda) && files_.is_file(conda) && uses_pathfinder(question.unit))
        return {.preferred = {conda}};
    return {.fallbacks = found ? Strings() : from_variables(question)};
}

/// A copy that an imported package preloads or brings along. The nearest import counts.
std::string LibraryReach::from_imports(const Question& question, Depth depth) const {
    const Strings copies = copies_of(question.name);
    if (copies.empty())
        return {};
    std::vector<const Unit*> imported = graph_.near_top(question.unit).units;
    // Where one project is split into packages, the one that users import has loaded what the others need.
    for (const Unit& other : index_.units()) {
        if (other.lists(question.unit.name) && has(graph_.near_top(other).units, &question.unit))
            add_unique(imported, &other);
    }
    for (std::size_t i = 0; i < imported.size() && i < most_imported_units; ++i) {
        const Unit& other = *imported[i];
        if (&other == &question.unit)
            continue;
        if (std::string copy =
                depth == Depth::imports ? value_of(brought_by(other, question.environment), question.name) : "";
            !copy.empty())
            return copy;
        for (const std::string& copy : copies) {
            const bool own = index_.unit_of(copy) == &other;
            if (own ? !graph_.near_top(other).loaders.empty() : names(other, copy))
                return copy;
        }
        for (const Unit* further : graph_.near_top(other).units)
            add_unique(imported, further);
    }
    return {};
}

HostCopies LibraryReach::any_means(const Question& question, bool found, Depth depth) const {
    if (HostCopies own = own_means(question, found); !own.preferred.empty() || !own.fallbacks.empty())
        return own;
    if (std::string copy = from_imports(question, depth); !copy.empty())
        return {.preferred = {std::move(copy)}};
    // Whoever loads a carrier's libraries has seen to the other wheels that they need.
    const bool is_seen_to = index_.libraries().contains(question.name) && is_carrier(question.unit) &&
                            (!found || !question.unit.libraries.contains(question.name));
    return {.preferred = is_seen_to ? copies_of(question.name) : Strings()};
}

HostReach LibraryReach::for_file(const std::string& path, const Binary& binary, Depth depth) const {
    if (depth == Depth::search_only)
        return {};
    const Unit* unit = index_.unit_of(path);
    const Unit* under = framework_under(path, binary);
    const Unit* framework = under == unit && depth != Depth::imports ? nullptr : under;
    // A package loads its plug-ins once its own modules, and the libraries that it carries for them, are in.
    const bool is_plug_in = unit != nullptr && depth == Depth::imports && !is_extension_module(path, binary);
    return [this, unit, framework, depth, is_plug_in](const std::string& name, const std::string& found,
                                                      const Values& environment) {
        if (std::string copy = unit != nullptr ? preloaded_for(*unit, name) : ""; !copy.empty())
            return HostCopies{.preferred = {std::move(copy)}};
        if (framework != nullptr) {
            if (std::string loaded = value_of(brought_by(*framework, environment), name); !loaded.empty())
                return HostCopies{.preferred = {std::move(loaded)}};
        }
        if (is_plug_in && unit->libraries.contains(name) && !found.empty() && index_.unit_of(found) == nullptr &&
            library_family(name) == LibraryFamily::other)
            return HostCopies{.preferred = {unit->libraries.find(name)->second}};
        // Only for the GPU's libraries is it worth reading sources to learn which of two good copies loads.
        if (!found.empty() && (!is_of_gpu_stack(name) || index_.unit_of(found) != nullptr))
            return HostCopies();
        HostCopies copies =
            unit != nullptr ? any_means({*unit, name, environment}, !found.empty(), depth) : HostCopies();
        if (copies.preferred.empty() && copies.fallbacks.empty() && framework != nullptr)
            copies = own_means({*framework, name, environment}, !found.empty());
        return copies;
    };
}

}  // namespace triage
