#include "core/collect/files/load_plan.h"

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/collect/machine/machine_facts.h"
#include "core/knowledge/libraries.h"
#include "core/knowledge/packages.h"
#include "core/os/hardware.h"
#include "core/os/system.h"

namespace triage {
namespace {

bool runs_here(const std::string& machine) {
#if defined(__aarch64__) || defined(_M_ARM64)
    return machine.starts_with("arm");
#else
    return machine.starts_with("x86");
#endif
}

bool is_of_torch(const std::string& library) {
    return pip_package_of(library) == extension_host().name;
}

}  // namespace

Values target_environment(const std::string& root, const TargetSystem& system, Platform platform) {
    Values environment = root.empty() ? os::environment() : Values();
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
      current_folder_(files.root().empty() ? os::current_folder() : files.root()),
      hardware_levels_(os::hardware_levels()),
      linux_environment_(target_environment(files.root(), system, Platform::gnu_linux)),
      windows_environment_(target_environment(files.root(), system, Platform::windows)) {
    if (subject.kind != Subject::Kind::file) {
        for (const Strings* names : {&subject.binaries, &subject.links}) {
            for (const std::string& path : subject.python&& subject.kind != Subject::Kind::archive ? Strings() : *names)
                add_to_index(everything_, path);
        }
        // PyInstaller's launcher puts the folder with the Python runtime on the search path.
        for (const char* marker : {"/base_library.zip", "/_internal/base_library.zip", "/*/_internal/libpython3*",
                                   "/*/_internal/python3*.dll"}) {
            for (const std::string& path : files.expand(subject.folder + marker))
                add_unique(launcher_folders_, paths::parent(path));
        }
    }
    if (!subject.python)
        return;
    std::ranges::copy_if(subject.binaries, std::back_inserter(cpp_runtimes_), [](const std::string& path) {
        return contains(path, "-packages/") && equal_ignoring_case(paths::name(path), cpp_runtime);
    });
    parallel_for(2, [this](std::size_t task) { task == 0 ? index_packages() : load_interpreter(); });
}

void LoadPlan::index_packages() {
    packages_ = std::make_unique<Packages>(
        files_, subject_, [this](const std::string& path, const Values& environment, LibraryReach::Depth depth) {
            const BinaryPtr binary = files_.open(path);
            LoadSetting setting = setting_for(path, *binary, depth);
            setting.environment = environment;
            return simulate_load(files_, path, binary, setting);
        });
}

void LoadPlan::load_interpreter() {
    const std::string& interpreter = subject_.python->interpreter;
    if (const BinaryPtr binary = files_.open(interpreter); binary && binary->loadable) {
        LoadSetting setting = plain_setting(*binary);
        setting.binds_symbols = false;
        loaded_by_python_ = index_of(simulate_load(files_, interpreter, binary, setting));
    }
}

void LoadPlan::prepare_frameworks() const {
    const Unit* host =
        packages_ && subject_.whole_environment ? packages_->index.named(extension_host().name) : nullptr;
    if (host != nullptr && subject_.python->platform == Platform::gnu_linux)
        packages_->reach.brought_by(*host, linux_environment_);
}

bool LoadPlan::awaits_framework(const std::string& path) const {
    const Distribution* package = package_of(path);
    return package != nullptr && (package->name == extension_host().name ||
                                  packages_->reach.framework_under(path, *files_.open(path)) != nullptr);
}

const Distribution* LoadPlan::package_of(const std::string& path) const {
    const Unit* unit = packages_ ? packages_->index.unit_of(path) : nullptr;
    return unit != nullptr ? unit->package : nullptr;
}

LoadSetting LoadPlan::plain_setting(const Binary& binary) const {
    const bool live = files_.root().empty();
    LoadSetting setting{.environment = binary.pe ? windows_environment_ : linux_environment_,
                        .current_folder = current_folder_,
                        .hardware_levels = hardware_levels_,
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

LoadSetting LoadPlan::setting_for(const std::string& path, const Binary& binary, LibraryReach::Depth depth) const {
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
    const bool is_extension = is_extension_module(path, binary);
    const Version python = packages_ && subject_.python->version ? subject_.python->version : python_of_extension(path);
    setting.python = packages_ || is_extension;
    // Native code loads the other DLLs of a package in its own way, which mostly includes PATH.
    setting.ignores_path = binary.pe && is_extension && (!python || python >= Version(3, 8));
    if (packages_) {
        add_environment(setting, path, binary, depth);
        return setting;
    }
    setting.bundled = {&everything_};
    if (is_extension && binary.elf && any_of(binary.elf->needed, is_of_torch))
        setting.promised = [](const std::string& library) {
            return is_of_torch(library) ? Supplier::requirement : Supplier::nobody;
        };
    return setting;
}

void LoadPlan::add_environment(LoadSetting& setting, const std::string& path, const Binary& binary,
                               LibraryReach::Depth depth) const {
    const PythonContext& python = *subject_.python;
    const PackageIndex& index = packages_->index;
    setting.host_program = python.interpreter;
    setting.loaded_earlier = &loaded_by_python_;
    if (binary.pe) {
        append(setting.added_folders, python.dll_folders);
        setting.rival_runtimes = cpp_runtimes_;
        for (const std::string& folder : python.path_folders)
            setting.environment["PATH"].insert(0, files_.to_target(folder, Platform::windows) + ";");
    }
    setting.host_reach = packages_->reach.for_file(path, binary, depth);
    setting.built_for = [&index](const std::string& file) {
        const Unit* unit = index.unit_of(file);
        BuiltFor built = unit != nullptr ? index.built_for(*unit) : BuiltFor();
        if (!built.cuda && unit != nullptr && unit->depends_on("cuda-bindings"))
            built.cuda =
                Version(index.named("cuda-bindings") != nullptr ? index.named("cuda-bindings")->package->version : "");
        return built;
    };
    const Unit* unit = index.unit_of(path);
    std::vector<const Unit*> lenders{unit, packages_->reach.framework_under(path, binary)};
    for (std::size_t i = 0; unit != nullptr && unit->package != nullptr && i < unit->package->requirements.size(); ++i)
        add_unique(lenders, index.named(unit->package->requirements[i].name));
    for (const Unit* lender : lenders) {
        if (lender != nullptr && !lender->libraries.empty())
            setting.host_exports.push_back(&lender->libraries);
    }
}

Supplier LoadPlan::promised(const std::string& library, const Distribution* package, bool windows) const {
    Strings requirements = subject_.requirements;
    for (std::size_t i = 0; package != nullptr && i < package->requirements.size(); ++i)
        requirements.push_back(package->requirements[i].name);
    const std::string pip_package = pip_package_of(library);
    const std::string stem = canonical_package_name(library_stem(library));
    const bool is_cuda = is_cuda_library(library);
    const bool required = library_family(library) != LibraryFamily::system && !is_driver_library(library) &&
                          any_of(requirements, [&](const std::string& name) {
                              return (!pip_package.empty() && name.starts_with(pip_package)) ||
                                     (stem.size() > 2 && contains(name, stem)) ||
                                     (is_of_torch(library) &&
                                      any_of(extension_host().other_names,
                                             [&name](const std::string& other) { return name.starts_with(other); })) ||
                                     (is_cuda && (has_trait(name, PackageTrait::bundles_cuda) ||
                                                  name == "cuda-toolkit" || name == "cudatoolkit"));
                          });
    // Add-ons often leave their framework undeclared, lest an installer replace the user's build of it.
    const bool of_framework = package != nullptr && library_family(library) == LibraryFamily::framework &&
                              !pip_package.empty() && !package->name.starts_with(pip_package + "-") &&
                              package->name != pip_package;
    if (required || of_framework)
        return Supplier::requirement;
    // The toolkit on the Windows machine that will install this cannot be seen from here.
    return windows && is_cuda && !os::is_windows && files_.root().empty() ? Supplier::target_system : Supplier::nobody;
}

}  // namespace triage
