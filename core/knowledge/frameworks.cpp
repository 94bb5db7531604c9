#include "core/knowledge/frameworks.h"

#include "core/base/containers.h"
#include "core/knowledge/knowledge.h"

namespace triage {

const std::vector<Framework>& frameworks() {
    static const auto table = [] {
        std::vector<Framework> rows;
        std::vector<PackageRecord> packages = package_records();
        std::erase_if(packages, [](const PackageRecord& each) { return each.gpu_build.installed_as.empty(); });
        std::ranges::stable_sort(packages, {}, [](const PackageRecord& each) { return each.gpu_build.rank; });
        rows.reserve(packages.size());
        for (const PackageRecord& package : packages) {
            const GpuBuildRecord& build = package.gpu_build;
            rows.push_back({build.installed_as, package.title, build.signs, build.names, build.stated_in,
                            has(package.traits, PackageTrait::meant_for_gpu),
                            has(package.traits, PackageTrait::bundles_cuda),
                            has(package.traits, PackageTrait::preloads_last)});
        }
        return rows;
    }();
    return table;
}

const Framework* framework_of(std::string_view package) {
    const std::string name = canonical_package_name(package);
    return find_first(frameworks(),
                      [&name](const Framework& row) { return row.package == name || has(row.gpu_packages, name); });
}

}  // namespace triage
