#include "core/collect/files/file_roles.h"

#include <map>
#include <set>

#include "core/base/containers.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"

namespace triage {
namespace {

bool uses_cuda(const Load& load) {
    return !load.binary->gpu_code.groups.empty() ||
           any_of(load.libraries, [](const Library& library) { return is_cuda_library(library.name); });
}

bool lacks_cuda_library(const Load& load) {
    return any_of(load.faults,
                  [](const LoadFault& fault) { return !fault.optional && is_cuda_library(fault.library); });
}

/// A plug-in's faults matter only where they take the GPU from a package that has no other way to it.
void mark_optional(const Subject& subject, FileRole role, bool has_working_sibling, bool has_variants, Load& load) {
    for (LoadFault& fault : load.faults) {
        const bool optional_library = library_family(fault.library) == LibraryFamily::optional &&
                                      library_family(fault.importer) != LibraryFamily::framework;
        // Whether the driver is needed at import or only later shows in the loads of the extensions.
        const bool late_driver =
            role == FileRole::library && fault.kind == FaultKind::missing && is_driver_library(fault.library);
        // Frameworks load operator libraries by name, and one that was built for another release always fails.
        // A package with one for each release picks among them.
        const bool other_abi = !has_variants && fault.kind == FaultKind::symbol &&
                               library_family(fault.library) == LibraryFamily::framework;
        if (role == FileRole::plug_in)
            fault.optional = fault.optional || (!other_abi && (has_working_sibling || !is_cuda_library(fault.library)));
        else if (subject.python && subject.kind != Subject::Kind::file)
            fault.optional = fault.optional || optional_library || late_driver;
    }
    const bool needs_optional = role == FileRole::plug_in && any_of(load.faults, [](const LoadFault& fault) {
                                    return library_family(fault.library) == LibraryFamily::optional;
                                });
    for (LoadFault& fault : load.faults)
        fault.optional = fault.optional || needs_optional;
}

/// Frameworks import the modules of their add-ons only on demand. Such a module is known by needing a library that the
/// framework's sound GPU modules do without.
void mark_add_ons(const LoadPlan& plan, const std::vector<FileRole>& roles, std::vector<Load>& loads) {
    std::set<const Distribution*> sound;
    for (std::size_t i = 0; i < loads.size(); ++i) {
        const Distribution* package = plan.package_of(loads[i].path);
        const auto is_harmless = [](const LoadFault& fault) {
            return fault.optional || is_driver_library(fault.library);
        };
        if (roles[i] == FileRole::extension && package != nullptr && framework_of(package->name) != nullptr &&
            uses_cuda(loads[i]) && all_of(loads[i].faults, is_harmless))
            sound.insert(package);
    }
    for (Load& load : loads) {
        for (LoadFault& fault : load.faults) {
            fault.optional = fault.optional || (fault.kind == FaultKind::missing && fault.importer == load.path &&
                                                library_family(fault.library) == LibraryFamily::other &&
                                                sound.contains(plan.package_of(load.path)));
        }
    }
}

std::string without_digits(std::string path) {
    std::erase_if(path, is_digit);
    return path;
}

}  // namespace

std::vector<FileRole> assign_roles(const Subject& subject, const std::vector<Load>& loads) {
    std::vector<FileRole> roles;
    for (const Load& load : loads) {
        if (!load.binary->elf && !load.binary->pe)
            roles.push_back(FileRole::gpu_code);
        else if (load.binary->is_program())
            roles.push_back(FileRole::program);
        else
            roles.push_back(is_extension_module(load.path, *load.binary) ? FileRole::extension : FileRole::library);
    }
    if (subject.kind == Subject::Kind::file || (!subject.python && !has(roles, FileRole::program)))
        return roles;
    std::set<const Binary*> reached;
    for (std::size_t i = 0; i < loads.size(); ++i) {
        // Python starts none of the tools that packages carry, and PyInstaller packs modules that nothing imports.
        const bool started = subject.python
                                 ? roles[i] == FileRole::extension || loads[i].path == subject.python->interpreter
                                 : roles[i] == FileRole::program;
        if (!started)
            continue;
        reached.insert(loads[i].binary.get());
        for (const BinaryPtr& binary : loads[i].binaries)
            reached.insert(binary.get());
    }
    for (std::size_t i = 0; i < loads.size(); ++i)
        roles[i] = reached.contains(loads[i].binary.get()) ? roles[i] : FileRole::plug_in;
    return roles;
}

void mark_optional_faults(const Subject& subject, const LoadPlan& plan, const std::vector<FileRole>& roles,
                          std::vector<Load>& loads) {
    mark_add_ons(plan, roles, loads);
    std::set<const Distribution*> working;
    std::map<std::string, int> variants;
    for (const Load& load : loads) {
        ++variants[without_digits(load.path)];
        if (uses_cuda(load) && !lacks_cuda_library(load))
            working.insert(plan.package_of(load.path));
    }
    for (std::size_t i = 0; i < loads.size(); ++i)
        mark_optional(subject, roles[i], working.contains(plan.package_of(loads[i].path)),
                      variants[without_digits(loads[i].path)] > 1, loads[i]);
}

}  // namespace triage
