#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/release_fixes.h"
#include "core/knowledge/container_toolkit.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"
#include "core/rules/image/dockerfile.h"
#include "core/rules/image/forward_compatibility.h"
#include "core/rules/image/start_conditions.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

void judge_compat(const ContainerImage& image, const Target& target, Ruling& ruling) {
    const CompatUse use = compat_use(image.compat, target);
    if (use == CompatUse::unused)
        return;
    Finding finding =
        make_finding("image.forward-compatibility", Severity::info, Confidence::derived, target_values(target));
    add_values(finding, {{"path", image.root + image.compat.path}, {"library_version", image.compat.driver}});
    if (use != CompatUse::works) {
        set_kind(finding, "cuda.driver-mismatch/image-compat-gpu");
        if (use == CompatUse::wrong_driver)
            set_kind(finding, "cuda.driver-mismatch/image-compat-driver");
        finding.severity = use == CompatUse::doubtful ? Severity::warning : Severity::error;
        finding.confidence = use == CompatUse::doubtful ? Confidence::suspected : Confidence::derived;
        const Version own(image.compat.driver);
        if (own > Version(target.driver))
            advise_on_old_driver(finding, target, own);
        // Without these libraries the host's driver must do, which it cannot for a newer major release.
        const bool host_suffices = Version(target.cuda).first() >= cuda_of_driver(own).first();
        if (host_suffices)
            finding.fixes.insert(finding.fixes.begin(), {{"fix.remove-compat"}, removal_of(image.compat.parts)});
    }
    ruling.add(std::move(finding));
}

/// ldconfig gives the name to the higher version, so an older copy beside the host's is mostly passed over.
bool displaces_host(const DriverFile& file, const Target& target) {
    const Version own(file.version);
    const Version host(target.driver);
    const bool may_be_same = own == host || (host.count() == 1 && host.first() == own.first());
    return file.kind == DriverFileKind::placeholder ? file.precedes_host
                                                    : host && !may_be_same && (file.precedes_host || own > host);
}

void judge_driver_files(const Case& c, Ruling& ruling) {
    const ContainerImage& image = c.facts.image;
    std::vector<DriverFile> baked;
    for (const DriverFile& file : image.driver_files) {
        if (file.kind != DriverFileKind::stub)
            baked.push_back(file);
        else if (contains(file.path, "/libcuda.so.1"))
            ruling.add(make_finding("cuda.no-driver/stub", file.precedes_host ? Severity::error : Severity::warning,
                                    Confidence::derived,
                                    {{"path", image.root + file.path}, {"library", "libcuda.so.1"}}));
    }
    if (baked.empty())
        return;
    const bool breaks = any_of(baked, [&c](const DriverFile& file) {
        return any_of(c.system.targets, [&file](const Target& target) { return displaces_host(file, target); });
    });
    Finding finding = make_finding(
        "cuda.driver-mismatch/image-driver", breaks ? Severity::error : Severity::warning, Confidence::derived,
        {{"path", image.root + baked.front().path}, {"library_version", baked.front().version}});
    Strings parts;
    for (const DriverFile& file : baked)
        append(parts, file.parts);
    finding.fixes = {{{"fix.remove-driver-files"}, removal_of(parts)}};
    ruling.add(std::move(finding));
}

/// Calls `take` with each library that a file in use cannot do without.
template <class Take>
void for_each_needed(const Facts& facts, Take take) {
    for (const FileReport& file : facts.files) {
        for (const Library& library : file.libraries) {
            if (file.role != FileRole::plug_in && !is_driver_library(file.name) &&
                (library.edge == EdgeKind::needed || library_stem(library.name) == "cuda"))
                take(file, library);
        }
    }
}

void judge_capabilities(const Facts& facts, Ruling& ruling) {
    const std::string variable = "NVIDIA_DRIVER_CAPABILITIES";
    Strings asked = words(value_of(facts.image.variables, variable), ", ");
    if (has(asked, "all") || (asked.empty() && is_legacy(facts.image)))
        return;
    asked = asked.empty() ? Strings{"compute", "utility"} : asked;
    Strings lacking;
    Values first;
    for_each_needed(facts, [&](const FileReport& file, const Library& library) {
        const std::string capability = library.status == LibraryStatus::assumed ? capability_for(library.name) : "";
        if (capability.empty() || has(asked, capability))
            return;
        add_unique(lacking, capability);
        first.insert({{"library", library.name}, {"file", file.path}, {"importer", file.name}});
    });
    if (lacking.empty())
        return;
    Finding finding = make_finding("cuda.no-driver/image-capability", Severity::warning, Confidence::derived, first);
    add_values(finding, {{"capability", join(lacking, ",")}, {"capabilities", join(asked, ",")}});
    append(asked, lacking);
    finding.fixes = {{{"fix.ask-capability"}, {SetVariable{variable, join(asked, ",")}}}};
    ruling.add(std::move(finding));
}

void judge_opencl(const Facts& facts, Ruling& ruling) {
    const ContainerImage& image = facts.image;
    const bool registered =
        facts.targets.empty()
            ? !image.opencl_drivers.empty()
            : any_of(image.opencl_drivers, [](const std::string& name) { return contains(name, "nvidia"); });
    Values first;
    for_each_needed(facts, [&first](const FileReport& file, const Library& library) {
        if (library.parent < 0 && library_stem(library.name) == "opencl")
            first.insert({{"file", file.path}, {"importer", file.name}});
    });
    if (first.empty() || registered || image.variables.contains("OCL_ICD_FILENAMES") ||
        image.variables.contains("OCL_ICD_VENDORS"))
        return;
    Finding finding = make_finding("opencl.driver-not-registered/image", Severity::warning, Confidence::derived, first);
    finding.fixes = {
        {{"fix.register-opencl-in-image"},
         {SystemChange{
             .action = SystemAction::script,
             .script =
                 "mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd"}}}};
    ruling.add(std::move(finding));
}

}  // namespace

Ruling image_driver(const Case& c) {
    Ruling ruling;
    if (!c.facts.image)
        return ruling;
    for (const Target& target : c.facts.targets)
        judge_compat(c.facts.image, target, ruling);
    judge_driver_files(c, ruling);
    judge_capabilities(c.facts, ruling);
    judge_opencl(c.facts, ruling);
    const bool knows_drivers = all_of(c.system.targets, [](const Target& target) { return !target.driver.empty(); });
    ruling.report(CheckKey::image_driver, ruling.found_fault(),
                  knows_drivers || c.facts.image.compat.path.empty() ? "" : "skipped.no-driver-given");
    return ruling;
}

}  // namespace triage
