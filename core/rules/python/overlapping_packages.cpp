#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/frameworks.h"
#include "core/rules/python/package_faults.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

bool is_gpu_build(const Case& c, const std::string& name) {
    const Framework* framework = framework_of(name);
    if (name.ends_with("-cpu") || (framework != nullptr && framework->package == name))
        return false;
    return framework != nullptr || contains(name, "-gpu") || contains(name, "-cu") ||
           any_of(c.facts.packages, [&name](const Package& package) { return package.name == name; });
}

bool is_required(const PythonEnvironment& environment, const std::string& name) {
    return any_of(environment.installed, [&name](const auto& entry) {
        return any_of(entry.second.requirements,
                      [&name](const Requirement& each) { return each.name == name && each.extra().empty(); });
    });
}

Finding finding_for(const Case& c, const PythonEnvironment& environment, const Overlap& overlap) {
    const Installer installer(&environment);
    Strings names;
    for (const std::string& path : overlap.files)
        names.emplace_back(paths::name(path));
    Finding finding = make_finding("python.packages-overlap", Severity::info, Confidence::derived,
                                   {{"package", overlap.loser},
                                    {"package_version", installer.find(overlap.loser)->version},
                                    {"winner", overlap.winner},
                                    {"winner_version", installer.find(overlap.winner)->version},
                                    {"path", overlap.files.front()}});
    finding.evidence.push_back({{"evidence.overwritten", {{"files", shortlist(names, 5)}}}});
    const bool gpu_build_lost = is_gpu_build(c, overlap.loser);
    const bool winner_is_wanted =
        !gpu_build_lost || (is_gpu_build(c, overlap.winner) && is_required(environment, overlap.winner) &&
                            !is_required(environment, overlap.loser));
    if (gpu_build_lost && !is_gpu_build(c, overlap.winner)) {
        set_kind(finding, "python.packages-overlap/cpu-build");
        finding.severity = Severity::error;
    } else if (!winner_is_wanted) {
        finding.severity = Severity::warning;
        finding.remarks.push_back({"remark.may-work"});
    }
    // Removing either takes the shared files along, so both go and one comes back.
    const std::string& kept = winner_is_wanted ? overlap.winner : overlap.loser;
    const Steps again = installer.is_own_build(kept) ? installer.reinstall(kept)
                                                     : installer.install({installer.pinned(kept)}, {.no_deps = true});
    Steps steps = again.empty() ? Steps() : installer.uninstall({overlap.winner, overlap.loser});
    append(steps, again);
    finding.fixes.push_back(installer.fix({"fix.keep-one", {{"kept", kept}}}, steps, {kept}));
    return finding;
}

}  // namespace

Ruling overlapping_packages(const Case& c) {
    Ruling ruling;
    for (const PythonEnvironment& environment : c.facts.environments) {
        for (const Overlap& overlap : environment.overlaps)
            ruling.add(finding_for(c, environment, overlap));
    }
    report_on_packages(c, ruling, CheckKey::overlaps);
    return ruling;
}

}  // namespace triage
