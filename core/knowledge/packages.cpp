#include "core/knowledge/packages.h"

#include "core/base/containers.h"
#include "core/knowledge/knowledge.h"

namespace triage {

const PackageRecord* package_record(std::string_view package) {
    return find_first(package_records(), [package](const PackageRecord& each) {
        return each.name == package || glob_match_any(each.other_names, package);
    });
}

bool has_trait(std::string_view package, PackageTrait trait) {
    const PackageRecord* record = package_record(package);
    return record != nullptr && has(record->traits, trait);
}

const PackageRecord& extension_host() {
    // The validator sees to it that there is exactly one.
    return *find_first(package_records(),
                       [](const PackageRecord& each) { return has(each.traits, PackageTrait::hosts_extensions); });
}

ModuleSource source_of_module(std::string_view module, Platform platform) {
    const PackageRecord* record = find_first(package_records(), [&module](const PackageRecord& each) {
        return glob_match_any(each.modules, before(module, "."));
    });
    if (record == nullptr)
        return {};
    const bool differs = platform == Platform::windows && !record->source_on_windows.package.empty();
    return differs ? record->source_on_windows : record->source;
}

bool is_compiled_module(std::string_view module) {
    return glob_match_any({"_C", "*._C", "*_C", "*_ext", "*_cuda", "*_CUDA", "*_cuda_*", "*.cuda_*", "*_kernels",
                           "*_kernel", "*_gpu", "*rasteriz*", "*Deformable*", "pointnet2*", "pointops*", "chamfer*"},
                          module);
}

}  // namespace triage
