#include "core/collect/python/package_facts.h"

#include <map>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/machine/installations.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"
#include "core/loader/load.h"

namespace triage {
namespace {

/// From "2.1.0+cu118", "2.5.1.post117", "cupy-cuda12x" or "cvcuda-cu11".
Version cuda_in_names(const Distribution& package) {
    for (const std::string_view digits :
         {after(package.version, "+cu"), package.name == "paddlepaddle-gpu" ? after(package.version, ".post") : ""}) {
        if (const int number = Version(digits).first(); number >= 80)
            return {number / 10, number % 10};
    }
    return Version(contains(package.name, "-cuda1") ? after(package.name, "-cuda") : after(package.name, "-cu"));
}

void note_library(Package& package, const Library& library) {
    const bool bundled = library.path && (contains(*library.path, "-packages") || contains(*library.path, "!/"));
    if (is_cuda_runtime(library.name)) {
        package.loads_cuda = library.path ? Version(library.version).release().text() : package.loads_cuda;
        package.bundles_cuda = package.bundles_cuda || bundled || library.supplier == Supplier::requirement;
    }
    if (const int major = cuda_major_of(library.name); major > 0 && package.built_cuda.empty())
        package.built_cuda = std::to_string(major);
    // The part that does the work decides, since the front library may load another version's.
    if (const std::string stem = library_stem(library.name);
        library.path && (stem == "cudnn_graph" || (stem == "cudnn" && package.loads_cudnn.empty()))) {
        package.loads_cudnn = library.version;
        package.cudnn_path = *library.path;
    }
}

void note_file(Package& package, const FileReport& file) {
    package.platform = file.machine.empty() ? package.platform : file.platform();
    package.machine = file.machine.empty() ? package.machine : file.machine;
    if (const Version python = python_of_extension(file.path);
        python > Version(package.python) && contains(file.path, "!/"))
        package.python = python.text();
    if (!file.gpu_code.toolkit.empty() && Version(package.built_cuda).count() < 2)
        package.built_cuda = file.gpu_code.toolkit;
    if (!file.gpu_code.static_runtime.empty() && package.loads_cuda.empty()) {
        // A static runtime's fingerprint gives only the oldest release that it can be.
        const Version runtime(file.gpu_code.static_runtime);
        const Version compiler(file.gpu_code.toolkit);
        package.loads_cuda = (compiler.first() == runtime.first() ? std::max(compiler, runtime) : runtime).text();
        package.bundles_cuda = true;
    }
    for (const Library& library : file.libraries) {
        if (is_cuda_library(library.name))
            note_library(package, library);
    }
}

void note_own_cudnn(HostFiles& files, const std::string& site, const Distribution& distribution, Package& package) {
    for (const auto& [name, pinned] : distribution.requirements) {
        if (name.starts_with("nvidia-cudnn") && !pinned.empty())
            package.built_cudnn = Version(pinned).release().text();
    }
    for (const std::string& path :
         package.loads_cudnn.empty() ? Strings() : files.expand(site + "/nvidia/cudnn/*/*cudnn*")) {
        if (library_stem(path) == "cudnn" && has_library_name(path)) {
            package.bundled_cudnn_path = path;
            package.built_cudnn = package.built_cudnn.empty()
                                      ? Version(library_version(files, path, files.open(path).get())).release().text()
                                      : package.built_cudnn;
        }
    }
}

}  // namespace

std::vector<Package> describe_packages(HostFiles& files, const Subject& subject, std::span<const FileReport> checked) {
    std::multimap<std::string_view, const FileReport*> by_package;
    for (const FileReport& file : checked)
        by_package.emplace(file.package, &file);
    std::vector<Package> packages;
    for (const std::string& site : subject.python->site_packages) {
        for (const Distribution& distribution : files.distributions(site)) {
            Package package{distribution.name, distribution.version, distribution.installer,
                            subject.python->version.text()};
            package.built_cuda = cuda_in_names(distribution).text();
            if (distribution.name == "torch") {
                const std::string source = replace_all(files.read_text(site + "/torch/version.py"), "\"", "'");
                const Version stated(after(before(after(source, "\ncuda"), "\n"), "'"));
                package.built_cuda = stated ? stated.text() : package.built_cuda;
            }
            const bool has_files = by_package.contains(distribution.name);
            for (auto [entry, end] = by_package.equal_range(distribution.name); entry != end; ++entry)
                note_file(package, *entry->second);
            note_own_cudnn(files, site, distribution, package);
            const Framework* framework = framework_of(distribution.name);
            package.cpu_only = framework != nullptr && framework->package == distribution.name &&
                               package.built_cuda.empty() && all_of(framework->gpu_signs, [&](const std::string& sign) {
                                   return files.expand(paths::join(site, sign)).empty();
                               });
            const bool whole_site = paths::is_inside(site, subject.folder);
            if ((has_files || (whole_site && framework != nullptr)) &&
                (package.cpu_only || !package.built_cuda.empty()))
                packages.push_back(std::move(package));
        }
    }
    return packages;
}

}  // namespace triage
