#include "core/collect/python/environment_facts.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/machine/installations.h"
#include "core/collect/machine/machine_facts.h"
#include "core/collect/python/conda_facts.h"
#include "core/collect/python/foreign_builds.h"
#include "core/collect/python/import_prediction.h"
#include "core/collect/python/locked_project.h"
#include "core/collect/python/overlaps.h"
#include "core/collect/python/search_path.h"
#include "core/collect/python/stated_build.h"
#include "core/collect/python/undeclared_needs.h"
#include "core/knowledge/conda_packages.h"
#include "core/knowledge/libraries.h"
#include "core/knowledge/packages.h"
#include "core/os/system.h"

namespace triage {
namespace {

/// Each change is logged with the command that made it.
std::string conda_program(HostFiles& files, const std::string& prefix) {
    if (prefix.empty() || !files.is_folder(prefix + "/conda-meta"))
        return {};
    const std::string history = files.read_text(prefix + "/conda-meta/history");
    const std::string command = lower(before(before(after(history, "# cmd: "), "\n"), " create"));
    for (const char* program : {"micromamba", "mamba"}) {
        if (paths::name(command).starts_with(program))
            return program;
    }
    return "conda";
}

void add_installed(HostFiles& files, const Subject& subject, const PackageIndex& index,
                   PythonEnvironment& environment) {
    Values variables =
        marker_variables(environment.platform == Platform::windows, environment.machine, environment.version);
    for (const Unit& unit : index.units()) {
        if (unit.package == nullptr)
            continue;
        const Distribution& package = *unit.package;
        if (unit.hidden) {
            if (index.named(unit.name)->package->site == subject.python->user_site)
                environment.installed[unit.name].hides = package.version;
            continue;
        }
        Installed& installed = environment.installed[unit.name];
        installed.version = package.version;
        environment.packages[unit.name] = package.version;
        installed.origin = package.origin;
        installed.module = module_of(files, index, unit);
        installed.needs = undeclared_needs(index, unit);
        installed.checked = subject.whole_environment;
        // conda has torch as pytorch.
        for (const std::string& name : {"py" + unit.name, "py-" + unit.name, replace_all(unit.name, "-", "_"),
                                        "py" + replace_all(unit.name, "-", "_"), unit.name}) {
            if ((package.installer == "conda" || !package.names_installer) &&
                !files.expand(subject.python->prefix + "/conda-meta/" + name + "-" + package.version + "-*").empty())
                installed.conda_name = name;
        }
        installed.from_conda = installed.conda_name == unit.name;
        for (const Requirement& requirement : package.requirements) {
            if (index.named(requirement.name) == nullptr &&
                !glob_match_any({"nvidia-*", "cuda-*", "torch"}, requirement.name))
                continue;
            variables["extra"] = requirement.extra();
            if (requirement.applies(variables))
                installed.requirements.push_back(requirement);
        }
    }
}

class MissedLibraries {
public:
    MissedLibraries(HostFiles& files, const PythonContext& python, const Packages& packages, Platform platform)
        : files_(files), python_(python), packages_(packages), platform_(platform) {}

    MissedLibrary describe(const FileReport& file, const LoadFault& fault, int package_cuda) const {
        const int cuda = cuda_major_of(fault.library) > 0 ? cuda_major_of(fault.library) : package_cuda;
        const NvidiaWheel wheel = wheel_with(fault.library, cuda, platform_);
        std::string path = paths::join(python_.site_packages.front(), wheel.folder + "/" + fault.library);
        const std::string copy = copy_in_environment(fault.library);
        path = copy.empty() ? path : copy;
        const Unit* unit = packages_.index.named(fault.package);
        return {.name = fault.library,
                .asked_as = fault.asked_as,
                .cuda = cuda > 0 ? std::to_string(cuda) : "",
                .wheel = wheel.package,
                .folder = files_.to_target(paths::parent(path), platform_),
                .present = !copy.empty(),
                .reached = copy.empty() && fault.asked_as.empty() &&
                           (was_searched(file, fault, paths::parent(path)) ||
                            (unit != nullptr && packages_.reach.preloads(*unit, path)))};
    }

private:
    /// NVIDIA's own wheel has all the parts that belong together.
    std::string copy_in_environment(const std::string& name) const {
        std::string best;
        for (auto [entry, end] =
                 packages_.index.libraries().equal_range(platform_ == Platform::windows ? lower(name) : name);
             entry != end; ++entry) {
            if (files_.is_file(entry->second) && (best.empty() || contains(entry->second, "/nvidia/")))
                best = entry->second;
        }
        return best;
    }

    bool was_searched(const FileReport& file, const LoadFault& fault, const std::string& folder) const {
        const Library* library =
            find_first(file.libraries, [&fault](const Library& each) { return each.name == fault.library; });
        return library != nullptr && any_of(library->search, [&folder](const Attempt& attempt) {
                   return paths::with_slashes(attempt.folder) == folder;
               });
    }

    HostFiles& files_;
    const PythonContext& python_;
    const Packages& packages_;
    Platform platform_;
};

/// Some libraries keep their name from one CUDA to the next. Where the system lacks a package's runtime, those that it
/// does supply are another release's.
void add_borrowed(const MissedLibraries& describer, const FileReport& file, LoadFault like,
                  PythonEnvironment& environment) {
    const int cuda = cuda_major_of(like.library);
    std::vector<MissedLibrary>& missed = environment.missed[like.package];
    // cuDNN's name tells no CUDA, but the cuBLAS that it brings along does.
    const bool has_foreign = any_of(file.libraries, [cuda](const Library& each) {
        return each.path && cuda_major_of(each.name) > 0 && cuda_major_of(each.name) != cuda;
    });
    for (const Library& library : file.libraries) {
        like.library = library.name;
        const bool is_shared_name = library_family(library.name) == LibraryFamily::toolkit
                                        ? cuda_major_of(library.name) == 0
                                        : has_foreign && library_stem(library.name) == "cudnn";
        if (cuda > 0 && library.path && is_shared_name && !paths::is_inside(*library.path, environment.prefix) &&
            !any_of(missed, [&library](const MissedLibrary& each) { return each.name == library.name; }))
            missed.push_back(describer.describe(file, like, cuda));
    }
}

void add_missed(const MissedLibraries& describer, const FileReport& file, std::span<const Package> gpu_packages,
                PythonEnvironment& environment) {
    for (const LoadFault& fault : file.faults) {
        if (fault.kind != FaultKind::missing || fault.optional || fault.package.empty() ||
            !(is_cuda_library(fault.library) || comes_in_wheel(fault.library)))
            continue;
        std::vector<MissedLibrary>& missed = environment.missed[fault.package];
        const Package* package =
            find_first(gpu_packages, [&](const Package& each) { return each.name == fault.package; });
        if (!any_of(missed, [&fault](const MissedLibrary& each) { return each.name == fault.library; }))
            missed.push_back(
                describer.describe(file, fault, package != nullptr ? Version(package->built_cuda).first() : 0));
        if (library_family(fault.library) == LibraryFamily::runtime)
            add_borrowed(describer, file, fault, environment);
    }
}

PythonEnvironment outline_environment(HostFiles& files, const PythonContext& python, const std::string& named = {}) {
    const auto spelt = [&](const std::string& path) {
        return path.empty() ? path : files.to_target(path, python.platform);
    };
    PythonEnvironment environment{.prefix = spelt(python.prefix),
                                  .program = spelt(python.program),
                                  .version = python.version.text(),
                                  .platform = python.platform,
                                  .site = spelt(python.site_packages.front()),
                                  .conda = conda_program(files, python.prefix)};
    for (const std::string& folder : python.search_path) {
        environment.search_path.push_back(spelt(folder));
        environment.has_pip = environment.has_pip || files.is_folder(folder + "/pip");
    }
    // uv leaves pip out of what it makes.
    const auto is_from_uv = [&files](const std::string& path) { return trim(files.read_text(path)) == "uv"; };
    const bool uses_uv = python.settings.contains("uv") ||
                         (!environment.has_pip &&
                          any_of(files.expand(python.site_packages.front() + "/*.dist-info/INSTALLER"), is_from_uv));
    environment.project = locked_project_of(files, python, named);
    environment.installer = uses_uv || environment.project.tool == "uv" ? "uv" : "pip";
    environment.tool = environment.conda.empty() ? environment.installer : environment.conda;
    environment.tool = environment.project.tool.empty() ? environment.tool : environment.project.tool;
    return environment;
}

}  // namespace

PythonEnvironment list_environment(HostFiles& files, const PythonContext& python) {
    PythonEnvironment environment = outline_environment(files, python);
    for (const Distribution& package : files.distributions(python.site_packages.front()))
        environment.installed[package.name] = {
            .version = package.version, .requirements = package.requirements, .origin = package.origin};
    return environment;
}

std::optional<PythonContext> python_on_path(HostFiles& files) {
    for (const std::string& folder : words(os::variable("PATH"), os::is_windows ? ";" : ":")) {
        for (const char* name : {"python", "python3", "python.exe"}) {
            const std::string program = paths::join(paths::with_slashes(folder), name);
            auto python = paths::is_absolute(program) && files.is_file(program) ? find_python_context(files, program)
                                                                                : std::nullopt;
            if (python && python->version)
                return python;
        }
    }
    return std::nullopt;
}

std::vector<PythonEnvironment> local_environments() {
    const Values variables = os::environment();
    HostFiles files({}, python_variables(variables));
    std::vector<PythonEnvironment> found;
    for (const std::string& prefix : Installations(files, variables, host_platform()).python_environments()) {
        if (const auto python = find_python_context(files, prefix))
            found.push_back(outline_environment(files, *python));
    }
    return found;
}

std::optional<PythonEnvironment> active_environment() {
    HostFiles files({}, python_variables(os::environment()));
    const auto python = python_on_path(files);
    if (!python)
        return std::nullopt;
    PythonEnvironment environment = outline_environment(files, *python);
    Values variables =
        marker_variables(os::is_windows, host_cpu() == Cpu::aarch64 ? "arm64" : "x86-64", environment.version);
    for (const Distribution& package : files.distributions(python->site_packages.front())) {
        Installed& installed = environment.installed[package.name];
        installed.version = package.version;
        installed.checked = false;
        std::ranges::copy_if(package.requirements, std::back_inserter(installed.requirements),
                             [&variables](const Requirement& each) {
                                 variables["extra"] = each.extra();
                                 return each.applies(variables);
                             });
    }
    return environment;
}

std::pair<std::string, std::string> active_torch() {
    HostFiles files({}, python_variables(os::environment()));
    const PythonContext python = python_on_path(files).value_or(PythonContext());
    for (const std::string& site : python.search_path) {
        // Listing a folder's packages reads the metadata of each.
        if (!files.is_folder(site + "/torch"))
            continue;
        if (const auto* torch =
                find_first(files.distributions(site), [](const Distribution& each) { return each.name == "torch"; }))
            return {torch->version, stated_build(files, *torch).cuda.release().text()};
    }
    return {};
}

PythonEnvironment describe_environment(HostFiles& files, const Subject& subject, const Packages& packages,
                                       std::span<const FileReport> checked, std::span<const Package> gpu_packages) {
    PythonEnvironment environment = outline_environment(files, *subject.python, subject.path);
    if (const auto* file =
            find_first(checked, [](const FileReport& each) { return each.role <= FileRole::extension; })) {
        environment.machine = file->machine;
        environment.platform = environment.platform == Platform::unknown ? file->platform() : environment.platform;
    }
    environment.is_whole = subject.whole_environment;
    add_installed(files, subject, packages.index, environment);
    if (!environment.conda.empty())
        add_conda_packages(files, *subject.python, environment);
    const MissedLibraries describer(files, *subject.python, packages, environment.platform);
    for (const FileReport& file : checked) {
        add_missed(describer, file, gpu_packages, environment);
        const auto installed = environment.installed.find(file.package);
        if (installed == environment.installed.end())
            continue;
        installed->second.checked = true;
        installed->second.links_framework =
            installed->second.links_framework || any_of(file.needs, [&](const Edge& edge) {
                return library_family(file.libraries[static_cast<std::size_t>(edge.library)].name) ==
                       LibraryFamily::framework;
            });
    }
    std::vector<const Unit*> units;
    for (const Unit& unit : packages.index.units()) {
        if (!unit.hidden && !subject.binaries.empty() &&
            (subject.whole_environment || value_of(environment.installed, unit.name).checked))
            units.push_back(&unit);
    }
    if (!subject.binaries.empty() || subject.whole_environment)
        environment.imports = plan_imports(files, packages, environment, gpu_packages);
    environment.overlaps = find_overlaps(files, packages.index, units);
    environment.foreign_builds = find_foreign_builds(files, subject, packages.index, units);
    return environment;
}

}  // namespace triage
