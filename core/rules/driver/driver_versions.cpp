#include <algorithm>

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"
#include "core/rules/advice/advice.h"
#include "core/rules/gpu_code/verdicts.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

struct Runtime {
    Version release;
    std::string library;
    std::string path;
    std::string package;
    Platform platform = Platform::unknown;
};

/// The newest CUDA runtime that a file brings in, as a library or linked statically.
Runtime runtime_of(const FileReport& file, const GpuLibraryIndex& index) {
    Runtime newest;
    const auto consider = [&](const Version& release, const std::string& library, const std::string& path) {
        if (release.first() >= 7 && release.release() > newest.release)
            newest = {release.release(), library, path, file.package, file.platform()};
    };
    for (const GpuLibrary* library : index.loaded_by(file))
        consider(Version(library->code.static_runtime), library->name, library->path);
    if (is_cuda_runtime(file.name))
        consider(Version(file.version), file.name, file.path);
    for (const Library& library : file.libraries) {
        if (is_cuda_runtime(library.name))
            consider(library.version.empty() ? version_in_name(library.name) : Version(library.version), library.name,
                     library.path.value_or(""));
    }
    return newest;
}

std::vector<Runtime> runtimes_in(const Report& report) {
    const GpuLibraryIndex index(report);
    std::vector<Runtime> runtimes;
    for (const FileReport& file : report.files) {
        const Runtime runtime = runtime_of(file, index);
        const bool is_spare = file.role == FileRole::plug_in && !file.package.starts_with("nvidia-");
        if (!runtime.release || is_spare)
            continue;
        Runtime* same = find_first(runtimes, [&](const Runtime& other) {
            return other.release.first() == runtime.release.first() &&
                   (other.path == runtime.path || !file.package.empty());
        });
        if (same == nullptr)
            runtimes.push_back(runtime);
        else if (same->package.starts_with("nvidia-") || runtime.package == "torch")
            *same = runtime;
    }
    return runtimes;
}

bool is_too_old(const Target& target, const Runtime& runtime) {
    const Version driver_cuda(target.cuda);
    const Version driver(target.driver);
    if (driver_cuda >= runtime.release)
        return false;
    if (driver_cuda && (driver_cuda.first() < runtime.release.first() || runtime.release.first() < 11))
        return true;
    // Within a major release only the first drivers of its first branch fall short.
    return driver.count() >= 2 && driver < oldest_driver_for_runtime(runtime.release, runtime.platform);
}

Finding too_old(const Report& report, const Target& target, const Runtime& runtime) {
    Finding finding = make_finding("cuda.driver-too-old", Severity::error, Confidence::derived, target_values(target));
    add_values(finding, {{"library", runtime.library}, {"path", runtime.path}, {"cuda", runtime.release.text()}});
    finding.evidence.push_back({{"evidence.runtime"}, 0, runtime.library});
    advise_on_old_driver(finding, target, oldest_driver_for_runtime(runtime.release, runtime.platform));
    const Package* package =
        find_first(report.packages, [&runtime](const Package& candidate) { return candidate.name == runtime.package; });
    if (package != nullptr)
        advise_on_package(finding, *package, target);
    else
        finding.fixes.push_back(other_release_fix(target, ""));
    return finding;
}

/// A pair that was typed in or saved may not be one that exists.
std::optional<Finding> impossible_pair(const Target& target) {
    const Architecture* gpu = architecture(target.sm);
    const Version driver(target.driver);
    if (gpu == nullptr || gpu->tegra || !driver || target.local || !target.source.empty())
        return std::nullopt;
    const Version first = driver_of_cuda(gpu->first_toolkit, target.platform);
    const bool dropped = gpu->last_driver_branch != 0 && driver.first() >= gpu->last_driver_branch + 5;
    if (!dropped && driver.first() >= first.first())
        return std::nullopt;
    Finding finding = make_finding(dropped ? "cuda.no-device/driver-dropped-gpu" : "cuda.no-device/driver-predates-gpu",
                                   Severity::warning, Confidence::derived, target_values(target));
    add_values(finding, {{"branch", std::to_string(dropped ? gpu->last_driver_branch : first.first())}});
    return finding;
}

Finding oldest_driver(const Report& report, const std::vector<Runtime>& runtimes) {
    Version oldest;
    for (const Runtime& runtime : runtimes)
        oldest = std::max(oldest, oldest_driver_for_runtime(runtime.release, runtime.platform));
    for (const GpuLibrary& library : report.gpu_libraries)
        oldest = library.optional ? oldest : std::max(oldest, Version(library.oldest_driver));
    for (const Target& target : report.targets) {
        const Architecture* gpu = architecture(target.sm);
        if (!driver_fix(target, oldest))
            return {};
        if (oldest && gpu != nullptr && !gpu->tegra && report.targets.size() == 1)
            oldest =
                std::max(oldest, Version(std::to_string(driver_of_cuda(gpu->first_toolkit, target.platform).first())));
    }
    return oldest ? make_finding("cuda.oldest-driver", Severity::info, Confidence::derived,
                                 {{"needed_driver", oldest.text()}})
                  : Finding();
}

}  // namespace

void advise_on_old_driver(Finding& finding, const Target& target, const Version& needed_driver) {
    if (const auto update = driver_fix(target, needed_driver)) {
        add_values(finding, {{"needed_driver", needed_driver.text()}});
        finding.fixes.push_back(*update);
    } else {
        finding.remarks.push_back({"remark.no-newer-driver"});
    }
}

Findings driver_versions(const Report& report) {
    Findings findings;
    const std::vector<Runtime> runtimes = runtimes_in(report);
    for (const Target& target : report.targets) {
        for (const Runtime& runtime : runtimes) {
            if (is_too_old(target, runtime))
                findings.push_back(too_old(report, target, runtime));
        }
        if (const auto pair = impossible_pair(target))
            findings.push_back(*pair);
    }
    const bool driver_unknown = report.targets.empty() || any_of(report.targets, [](const Target& target) {
                                    return target.driver.empty() && target.cuda.empty();
                                });
    // A driver is no help where the code fits none of the GPUs.
    const bool hopeless = !report.targets.empty() && all_of(report.files, [](const FileReport& file) {
        return all_of(file.verdicts, [](const Verdict& verdict) { return verdict.overall == Result::none; });
    });
    if (Finding oldest = driver_unknown && !hopeless ? oldest_driver(report, runtimes) : Finding(); !oldest.id.empty())
        findings.push_back(std::move(oldest));
    return findings;
}

}  // namespace triage
