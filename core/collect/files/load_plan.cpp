#include "core/collect/files/load_plan.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/machine/installations.h"
#include "core/collect/machine/machine_facts.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"
#include "core/os/hardware.h"
#include "core/os/system.h"

namespace triage {
namespace {

/// A driver library inside a package is a link-time stub, and no program is meant to load it.
void add_to(LibraryIndex& index, const std::string& path) {
    const std::string name(paths::name(path));
    if (has_library_name(name) && !is_driver_library(name) && !contains(path, "/stubs/") &&
        !contains(path, "/sysroot/"))
        index.emplace(contains(name, ".so") ? name : lower(name), path);
}

bool runs_here(const std::string& machine) {
#if defined(__aarch64__) || defined(_M_ARM64)
    return machine.starts_with("arm");
#else
    return machine.starts_with("x86");
#endif
}

bool needs_torch(const Binary& binary) {
    const auto is_torch = [](const std::string& name) { return pip_package_of(name) == "torch"; };
    return binary.elf ? any_of(binary.elf->needed, is_torch)
                      : any_of(binary.pe->imports, [&](const PeImport& import) { return is_torch(import.dll); });
}

/// The first component under site-packages, which stands for a package that has no metadata.
std::string top_folder(const PythonContext& python, const std::string& path) {
    const std::string* site =
        find_first(python.site_packages, [&path](const std::string& folder) { return paths::is_inside(path, folder); });
    return site != nullptr ? std::string(before(path.substr(site->size() + 1), "/")) : "";
}

}  // namespace

Values target_environment(const HostFiles& files, const TargetSystem& system, Platform platform) {
    Values environment = files.root().empty() ? os::environment() : Values();
    if (platform != host_platform())
        std::erase_if(environment, [](const auto& variable) {
            return !variable.first.starts_with("CUDA_") || variable.first == "CUDA_PATH";
        });
    for (const auto& [name, value] : system.overrides)
        environment[platform == Platform::windows ? upper(name) : name] = value;
    return environment;
}

LoadPlan::LoadPlan(HostFiles& files, const Subject& subject, const TargetSystem& system)
    : files_(files),
      subject_(subject),
      system_(system),
      linux_environment_(target_environment(files, system, Platform::gnu_linux)),
      windows_environment_(target_environment(files, system, Platform::windows)) {
    if (subject.kind != Subject::Kind::file) {
        for (const Strings* names : {&subject.binaries, &subject.links}) {
            for (const std::string& path : *names)
                add_to(everything_, path);
        }
        // PyInstaller's launcher puts the folder with the Python runtime on the search path.
        for (const char* marker : {"/base_library.zip", "/_internal/base_library.zip", "/*/_internal/libpython3*",
                                   "/*/_internal/python3*.dll"}) {
            for (const std::string& path : files.expand(subject.folder + marker))
                add_unique(launcher_folders_, paths::parent(path));
        }
    }
    if (subject.python) {
        index_python();
        load_torch_first();
    }
}

void LoadPlan::index_python() {
    const PythonContext& python = *subject_.python;
    for (const std::string& site : python.site_packages) {
        for (const Distribution& package : files_.distributions(site)) {
            for (const std::string& file : package.binaries) {
                owners_.emplace(paths::join(site, file), &package);
                add_to(by_package_[package.name], paths::join(site, file));
            }
        }
        for (const Framework& framework : frameworks()) {
            for (const std::string& folder : framework.loaded_folders)
                append(shared_folders_, files_.expand(paths::join(site, folder)));
        }
        append(shared_folders_, nvidia_wheel_folders(files_, site));
        append(shared_folders_, files_.expand(site + "/*libs"));
    }
    append(shared_folders_, files_.expand(python.prefix + "/Library/bin"));
    for (const std::string& folder : shared_folders_) {
        for (const std::string& path : files_.expand(folder + "/*"))
            add_to(shared_, path);
    }
    for (const std::string& path : subject_.binaries)
        add_to(by_package_["/" + top_folder(python, path)], path);
}

/// Extensions of PyTorch are imported after it, and get the very copies that it loaded.
void LoadPlan::load_torch_first() {
    for (const std::string& site : subject_.python->site_packages) {
        for (const std::string& path : files_.expand(site + "/torch/lib/*torch_python.*")) {
            const BinaryPtr binary = files_.open(path);
            if (!binary || !binary->loadable || !loaded_by_torch_.empty())
                continue;
            const Load load = simulate_load(files_, path, binary, setting_for(path, *binary));
            for (const Library& library : load.libraries) {
                if (library.path && library.edge == EdgeKind::needed &&
                    library_family(library.name) != LibraryFamily::system)
                    loaded_by_torch_.emplace(binary->pe ? lower(library.name) : library.name, *library.path);
            }
            add_to(loaded_by_torch_, path);
        }
    }
}

const Distribution* LoadPlan::package_of(const std::string& path) const {
    return value_of(owners_, path);
}

LoadSetting LoadPlan::plain_setting(const Binary& binary) const {
    const bool live = files_.root().empty();
    LoadSetting setting{.environment = binary.pe ? windows_environment_ : linux_environment_,
                        .current_folder = live ? os::current_folder() : files_.root(),
                        .hardware_levels = os::hardware_levels(),
                        .driver_assumed = system_.driver_assumed,
                        .foreign = binary.elf && live && (os::is_windows || !runs_here(binary.machine)),
                        .memo = &memo_};
    if (binary.pe && (!live || subject_.kind != Subject::Kind::file))
        setting.current_folder.clear();
    if (binary.pe && live) {
        setting.known_dlls = os::known_dlls();
        setting.safe_dll_search = os::safe_dll_search();
    }
    return setting;
}

LoadSetting LoadPlan::setting_for(const std::string& path, const Binary& binary) const {
    LoadSetting setting = plain_setting(binary);
    if (!binary.loadable)
        return setting;
    if (subject_.kind == Subject::Kind::archive) {
        setting.same_archive = &everything_;
        setting.promised = [this, package = package_of(path), windows = binary.pe.has_value()](
                               const std::string& library) { return promised(library, package, windows); };
    }
    if (binary.is_program())
        return setting;
    setting.added_folders = launcher_folders_;
    if (subject_.python || is_extension_module(path, binary))
        add_python(setting, path, binary);
    if (!subject_.python)
        setting.bundled = {&everything_};
    return setting;
}

void LoadPlan::add_python(LoadSetting& setting, const std::string& path, const Binary& binary) const {
    setting.python = true;
    Version version = python_of_extension(path);
    if (subject_.python) {
        const PythonContext& python = *subject_.python;
        version = python.version ? python.version : version;
        setting.host_program = python.interpreter;
        if (binary.pe)
            append(setting.added_folders, shared_folders_);
        if (needs_torch(binary) && !glob_match_any({"*/torch/lib/*", "*/torch/_C.*"}, path))
            setting.loaded_earlier = &loaded_by_torch_;
        Strings packages{"/" + top_folder(python, path)};
        if (const Distribution* package = package_of(path)) {
            packages.push_back(package->name);
            for (const auto& [required, pinned] : package->requirements)
                packages.push_back(required);
        }
        for (const std::string& name : packages) {
            if (const auto index = by_package_.find(name); index != by_package_.end())
                setting.bundled.push_back(&index->second);
        }
        setting.bundled.push_back(&shared_);
    }
    // These packages find the toolkit themselves, or fall back to PATH, and call os.add_dll_directory.
    const bool finds_toolkit =
        glob_match_any({"*/cupy*", "*/onnxruntime/*", "*/torch/lib/*", "*/paddle/*", "*/tensorflow/*"}, path);
    setting.ignores_path = binary.pe && (!version || version >= Version(3, 8)) && !finds_toolkit;
    if (binary.elf && !subject_.python && needs_torch(binary))
        setting.promised = [](const std::string& library) {
            return pip_package_of(library) == "torch" ? Supplier::requirement : Supplier::nobody;
        };
}

Supplier LoadPlan::promised(const std::string& library, const Distribution* package, bool windows) const {
    Strings requirements = subject_.requirements;
    for (const auto& [name, pinned] : package != nullptr ? package->requirements : Values())
        requirements.push_back(name);
    const std::string pip_package = pip_package_of(library);
    const std::string stem = canonical_package_name(library_stem(library));
    const bool is_cuda = is_cuda_library(library);
    const bool required = library_family(library) != LibraryFamily::system && !is_driver_library(library) &&
                          any_of(requirements, [&](const std::string& name) {
                              return (!pip_package.empty() && name.starts_with(pip_package)) ||
                                     (stem.size() > 2 && contains(name, stem)) ||
                                     (pip_package == "torch" && name.starts_with("pytorch")) ||
                                     (is_cuda && has(Strings{"torch", "pytorch", "cuda-toolkit", "cudatoolkit"}, name));
                          });
    if (required)
        return Supplier::requirement;
    // The toolkit on the Windows machine that will install this cannot be seen from here.
    return windows && is_cuda && !os::is_windows && files_.root().empty() ? Supplier::target_system : Supplier::nobody;
}

}  // namespace triage
