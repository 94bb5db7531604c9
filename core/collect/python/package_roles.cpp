#include "core/collect/python/package_roles.h"

#include <deque>
#include <map>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/collect/files/file_roles.h"
#include "core/collect/python/cuda_variants.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"
#include "core/knowledge/packages.h"

namespace triage {
namespace {

std::string without_digits(std::string path) {
    std::erase_if(path, is_digit);
    return path;
}

/// Whether the driver is there is not the package's doing.
bool matters(const LoadFault& fault) {
    return !fault.optional && !(fault.kind == FaultKind::missing && is_driver_library(fault.library));
}

bool is_against_framework(const LoadFault& fault) {
    return fault.kind == FaultKind::symbol && library_family(fault.library) == LibraryFamily::framework;
}

class RoleJudge {
public:
    RoleJudge(HostFiles& files, const Subject& subject, const Packages& packages, std::vector<FileRole>& roles,
              std::vector<Load>& loads)
        : files_(files),
          python_(*subject.python),
          packages_(packages),
          roles_(roles),
          loads_(loads),
          variants_(choose_variants(packages.index, loads)),
          started_(loads.size()) {}

    std::deque<bool> run() {
        for (std::size_t i = 0; i < loads_.size(); ++i) {
            ++namesakes_[without_digits(loads_[i].path)];
            if (!is_spare(i))
                members_[unit_of(i)].push_back(i);
            for (LoadFault& fault : loads_[i].faults)
                fault.optional = fault.optional || is_spare(i);
        }
        const std::vector<std::pair<const Unit*, std::vector<std::size_t>>> units(members_.begin(), members_.end());
        parallel_for(units.size(), [&](std::size_t unit) { settle_started(units[unit].first, units[unit].second); });
        std::set<const Binary*> reached;
        for (std::size_t i = 0; i < loads_.size(); ++i) {
            for (std::size_t k = 0; started_[i] && k < loads_[i].binaries.size(); ++k)
                reached.insert(loads_[i].binaries[k].get());
        }
        for (std::size_t i = 0; i < loads_.size(); ++i) {
            if (started_[i] || reached.contains(loads_[i].binary.get()))
                continue;
            weigh_plug_in(i);
            roles_[i] = FileRole::plug_in;
        }
        for (const auto& [unit, members] : members_)
            weigh_whole(unit, members);
        return started_;
    }

private:
    const Unit* unit_of(std::size_t i) const { return packages_.index.unit_of(loads_[i].path); }

    bool is_spare(std::size_t i) const {
        const Version tag = python_of_extension(loads_[i].path);
        return (unit_of(i) != nullptr &&
                (unit_of(i)->hidden || has_trait(unit_of(i)->name, PackageTrait::optional_kernels))) ||
               variants_.spare.contains(i) || (tag && python_.version && tag != python_.version);
    }

    /// It touches that package's files alone, so packages are settled side by side.
    void settle_started(const Unit* unit, const std::vector<std::size_t>& members) {
        for (const std::size_t i : members) {
            for (LoadFault& fault : loads_[i].faults)
                fault.optional = fault.optional || is_for_feature(i, fault);
        }
        find_started(unit, members);
        for (const std::size_t i : members)
            started_[i] = started_[i] && weigh_started(i);
    }

    /// TensorRT or MPI is a feature to most packages, and the very thing to its own bindings.
    bool is_for_feature(std::size_t i, const LoadFault& fault) const {
        if (library_family(fault.library) != LibraryFamily::optional ||
            library_family(fault.importer) == LibraryFamily::framework)
            return false;
        if (roles_[i] != FileRole::extension || fault.edge != EdgeKind::needed || unit_of(i) == nullptr)
            return true;
        const std::map<std::string, When>& imported = packages_.graph.near_top(*unit_of(i)).extensions;
        return !imported.contains(loads_[i].path) || imported.at(loads_[i].path) != When::always;
    }

    template <class Predicate>
    bool has_sibling(std::size_t i, Predicate predicate) {
        return any_of(members_.at(unit_of(i)), [&](std::size_t other) { return other != i && predicate(other); });
    }

    bool has_other_way_to_gpu(std::size_t i) {
        return has_sibling(i, [this](std::size_t other) {
            return uses_cuda(loads_[other]) && !is_cuda_library(loads_[other].path) &&
                   !lacks_cuda_library(loads_[other]);
        });
    }

    /// conda installs applications too. One that has GPU code is what the environment is for, unlike the toolkit's
    /// tools.
    bool is_gpu_application(std::size_t i) const {
        const Load& load = loads_[i];
        const std::string folder = paths::parent(load.path);
        if (roles_[i] != FileRole::program || unit_of(i) != nullptr ||
            !glob_match_any({python_.prefix + "/bin*", python_.prefix + "/Library/bin*"}, folder))
            return false;
        bool has_own_code = !load.binary->gpu_code.groups.empty();
        for (std::size_t k = 0; k < load.libraries.size(); ++k)
            has_own_code = has_own_code || (load.binaries[k] && !load.binaries[k]->gpu_code.groups.empty() &&
                                            !is_cuda_library(load.libraries[k].name));
        return has_own_code && !glob_match_any({"cuda*", "nsight*"}, files_.origin(load.path).name);
    }

    /// Python starts none of the tools that packages carry. It imports extensions, and ctypes opens what a source
    /// names.
    void find_started(const Unit* unit, const std::vector<std::size_t>& members) {
        std::vector<std::size_t> gpu_libraries;
        bool has_extension = false;
        bool reaches_gpu = false;
        for (const std::size_t i : members) {
            started_[i] = roles_[i] == FileRole::extension || loads_[i].path == python_.interpreter ||
                          variants_.chosen.contains(i) || is_gpu_application(i);
            has_extension = has_extension || started_[i];
            reaches_gpu = reaches_gpu || (started_[i] && uses_cuda(loads_[i]));
            if (roles_[i] == FileRole::library && uses_cuda(loads_[i]) && !is_cuda_library(loads_[i].path))
                gpu_libraries.push_back(i);
        }
        if (unit == nullptr || reaches_gpu || (has_extension && gpu_libraries.empty()))
            return;
        for (const std::size_t i : members) {
            const std::string_view name = paths::name(loads_[i].path);
            const auto names_it = [name](const PythonSource* source) {
                return any_of(source->strings, [name](const std::string& text) { return paths::name(text) == name; });
            };
            if (roles_[i] != FileRole::library)
                continue;
            if (const auto& loaders = packages_.graph.near_top(*unit).loaders; !loaders.empty())
                started_[i] = started_[i] || (!has_extension && any_of(loaders, names_it)) ||
                              (gpu_libraries == std::vector{i} && !any_of(loads_[i].faults, matters));
        }
    }

    /// A module for a framework that is neither installed nor asked for.
    bool is_bridge(std::size_t i) const {
        return any_of(loads_[i].faults, [&](const LoadFault& fault) {
            const std::string framework = pip_package_of(fault.library);
            return fault.kind == FaultKind::missing && library_family(fault.library) == LibraryFamily::framework &&
                   !framework.empty() && unit_of(i) != nullptr && !unit_of(i)->depends_on(framework) &&
                   packages_.index.named(framework) == nullptr;
        });
    }

    /// As CuPy's module for NCCL does, which takes whatever the system has.
    bool borrows_cuda_library(std::size_t i) {
        const auto is_outside = [this](const Library& library) {
            return library.path && packages_.index.unit_of(*library.path) == nullptr && is_cuda_library(library.name) &&
                   !paths::is_inside(*library.path, python_.prefix);
        };
        return any_of(loads_[i].libraries, is_outside) && has_sibling(i, [&](std::size_t other) {
                   return started_[other] && uses_cuda(loads_[other]) && !any_of(loads_[other].libraries, is_outside);
               });
    }

    /// Whether the file is really loaded. One that the package can do without is not, if it would fail.
    bool weigh_started(std::size_t i) {
        std::vector<LoadFault>& faults = loads_[i].faults;
        if (roles_[i] != FileRole::extension || !(any_of(faults, matters) || borrows_cuda_library(i)))
            return true;
        // The standard library has modules, such as tkinter, that many installations leave without their libraries.
        if (unit_of(i) == nullptr)
            return !paths::is_inside(loads_[i].path, python_.prefix);
        const Imports& imports =
            any_of(faults, matters) ? packages_.graph.all(*unit_of(i)) : packages_.graph.near_top(*unit_of(i));
        const std::map<std::string, When>& imported = imports.extensions;
        const auto found = imported.find(loads_[i].path);
        const When when = found != imported.end() ? found->second : When::later;
        if (when == When::always)
            return true;
        // Where the sources show no import at all, nothing says that a module is optional.
        const bool may_be_optional =
            imports.has_statements || framework_of(unit_of(i)->name) != nullptr || is_bridge(i);
        const bool has_sound_sibling =
            may_be_optional && has_sibling(i, [this](std::size_t other) {
                return roles_[other] == FileRole::extension && !any_of(loads_[other].faults, matters);
            });
        const bool bridge = is_bridge(i) && (has_sound_sibling || when == When::guarded);
        for (LoadFault& fault : faults) {
            fault.guessed = imports.has_statements && !is_cuda_library(fault.library);
            if (bridge)
                fault.optional = true;
            else if (is_cuda_library(fault.library))
                fault.optional = fault.optional || (fault.kind == FaultKind::missing && !fault.lazy &&
                                                    !is_cuda_runtime(fault.library) && has_other_way_to_gpu(i));
            else if (is_against_framework(fault))
                fault.optional = fault.optional || namesakes_.at(without_digits(loads_[i].path)) > 1;
            else if (!is_driver_library(fault.library))
                fault.optional =
                    fault.optional || has_sound_sibling || (when == When::guarded && !uses_cuda(loads_[i]));
        }
        return any_of(faults, matters);
    }

    /// A plug-in's faults matter only where they take the GPU from a package that has no other way to it. Frameworks
    /// also load operator libraries by name, and one that was built for another release always fails.
    void weigh_plug_in(std::size_t i) {
        std::vector<LoadFault>& faults = loads_[i].faults;
        if (!any_of(faults, [](const LoadFault& fault) { return !fault.optional; }))
            return;
        const Unit* unit = unit_of(i);
        const bool never_alone =
            is_cuda_library(loads_[i].path) || roles_[i] == FileRole::program || is_bridge(i) ||
            any_of(faults,
                   [](const LoadFault& fault) { return library_family(fault.library) == LibraryFamily::optional; }) ||
            (unit != nullptr ? packages_.reach.is_carrier(*unit) : paths::is_inside(loads_[i].path, python_.prefix));
        for (LoadFault& fault : faults) {
            const bool counts = is_against_framework(fault)
                                    ? namesakes_.at(without_digits(loads_[i].path)) == 1
                                    : is_cuda_library(fault.library) && !has_other_way_to_gpu(i);
            fault.optional = fault.optional || never_alone || !counts;
            fault.guessed = is_against_framework(fault);
        }
    }

    /// Each build of an add-on, as for each FFmpeg, is optional by itself, but one of them has to load.
    void weigh_whole(const Unit* unit, const std::vector<std::size_t>& members) {
        const auto is_absent = [](const LoadFault& fault) {
            return fault.kind == FaultKind::missing && fault.edge == EdgeKind::needed &&
                   !is_driver_library(fault.library);
        };
        const auto is_lost = [&](std::size_t i) {
            return roles_[i] == FileRole::plug_in && namesakes_.at(without_digits(loads_[i].path)) > 1 &&
                   any_of(loads_[i].faults, is_absent);
        };
        if (unit == nullptr || !any_of(members, [this](std::size_t i) { return uses_cuda(loads_[i]); }) ||
            !all_of(members, is_lost) || any_of(members, [this](std::size_t i) { return is_bridge(i); }))
            return;
        for (LoadFault& fault : loads_[members.back()].faults)
            fault.optional = !is_absent(fault);
    }

    HostFiles& files_;
    const PythonContext& python_;
    const Packages& packages_;
    std::vector<FileRole>& roles_;
    std::vector<Load>& loads_;
    Variants variants_;
    std::deque<bool> started_;
    std::map<const Unit*, std::vector<std::size_t>> members_;
    std::map<std::string, int> namesakes_;  ///< A package with one library for each release picks among them.
};

/// A library that others bring in gets what they have loaded, and its faults are told with theirs.
void follow_importers(HostFiles& files, const LoadPlan& plan, const std::deque<bool>& started,
                      std::vector<Load>& loads) {
    std::set<const Binary*> needed;
    for (const Load& load : loads) {
        for (const BinaryPtr& binary : load.binaries)
            needed.insert(binary.get());
    }
    const auto is_top = [&](std::size_t i) { return started[i] || !needed.contains(loads[i].binary.get()); };
    std::map<const Binary*, const Load*> importers;
    for (const bool in_use : {true, false}) {
        for (std::size_t i = 0; i < loads.size(); ++i) {
            for (std::size_t k = 0; started[i] == in_use && is_top(i) && k < loads[i].binaries.size(); ++k)
                importers.emplace(loads[i].binaries[k].get(), &loads[i]);
        }
    }
    parallel_for(loads.size(), [&](std::size_t i) {
        Load& load = loads[i];
        const Load* importer = is_top(i) ? nullptr : value_of(importers, load.binary.get());
        if (importer == nullptr)
            return;
        bool is_alike = true;
        for (std::size_t k = 0; k < load.binaries.size() && is_alike; ++k)
            is_alike = load.binaries[k] ? has(importer->binaries, load.binaries[k])
                                        : is_driver_library(load.libraries[k].name);
        if (!is_alike) {
            const LibraryIndex loaded = index_of(*importer);
            LoadSetting setting = plan.setting_for(load.path, *load.binary);
            setting.loaded_earlier = &loaded;
            setting.memo = nullptr;
            setting.binds_symbols = false;
            load = simulate_load(files, load.path, load.binary, setting);
        }
        load.faults.clear();
    });
}

}  // namespace

void settle_package_roles(HostFiles& files, const Subject& subject, const LoadPlan& plan, std::vector<FileRole>& roles,
                          std::vector<Load>& loads) {
    follow_importers(files, plan, RoleJudge(files, subject, *plan.packages(), roles, loads).run(), loads);
}

}  // namespace triage
