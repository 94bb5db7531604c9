#include "core/knowledge/known_packages.h"

#include <set>

#include "core/base/containers.h"
#include "core/base/embedded.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/knowledge.h"

namespace triage {
namespace {

using PackageNames = std::set<std::string, std::less<>>;

PackageNames module_packages(bool of_projects) {
    PackageNames names;
    for (const PackageRecord& package : package_records()) {
        if ((package.source.route == "project") == of_projects)
            names.insert({parse_requirement(package.source.package).name, package.source_on_windows.package});
    }
    names.erase("");
    return names;
}

PackageNames listed_packages() {
    PackageNames names = module_packages(false);
    for (const std::string& name : installable_names())
        names.insert(name);
    for (const Strings& row : embedded_table("add_ons", 1)) {
        for (const std::string& name : words(row[0]))
            names.insert(name);
    }
    for (const Strings& row : embedded_table("libraries", 4)) {
        if (row[3].starts_with("nvidia-"))
            names.insert({row[3], row[3] + "-cu11", row[3] + "-cu12", row[3] + "-cu13"});
    }
    for (const Strings& row : embedded_table("other_gpus", 4)) {
        for (const std::string& word : words(before(row[3], " --")))
            names.insert(parse_requirement(word).name);
    }
    return names;
}

}  // namespace

bool is_known_package(std::string_view name) {
    static const PackageNames listed = listed_packages();
    if (listed.contains(name))
        return true;
    // A family's other names are patterns, which made-up names match too.
    const Family* family = family_of(name);
    return family != nullptr &&
           any_of(builds_of(*family), [name](const Build& build) { return build.install.name == name; });
}

bool is_project_package(std::string_view name) {
    static const PackageNames projects = module_packages(true);
    return projects.contains(name);
}

}  // namespace triage
