#include "core/rules/log/log_context.h"

#include "core/base/containers.h"
#include "core/base/embedded.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/gpus.h"

namespace triage {
namespace {

/// Reads "11.8", "118" as in cu118, and "11080" as in CUDART_VERSION.
Version cuda_release(const std::string& text) {
    const Version version(text);
    if (version.count() != 1 || version.first() < 70)
        return version.first() >= 5 && version.first() < 70 ? version.release() : Version();
    return version.first() >= 1000 ? Version::from_cuda(version.first())
                                   : Version(version.first() / 10, version.first() % 10);
}

int stated_capability(const std::string& text) {
    // Darknet and llama.cpp print 8.6 as 860.
    const int number = to_int(text);
    return number >= 300 && number % 10 == 0 ? number / 10 : parse_capability(text);
}

std::vector<Image> parse_images(const std::string& list) {
    std::vector<Image> images;
    for (const std::string& word : words(lower(list), " ,;'\"[]")) {
        if (const int sm = parse_capability(before(word, "+")); sm != 0) {
            images.push_back({.kind = word.starts_with("compute") ? ImageKind::ptx : ImageKind::cubin,
                              .sm = sm,
                              .reach = word.ends_with('a') ? Reach::exact : Reach::portable});
            if (word.ends_with("+ptx"))
                images.push_back({.kind = ImageKind::ptx, .sm = sm});
        }
    }
    return images;
}

}  // namespace

const LogFact* LogContext::fact(std::string_view name) const {
    return find_first(report_.log.facts, [name](const LogFact& candidate) { return candidate.name == name; });
}

std::string LogContext::value(std::string_view name) const {
    const LogFact* found = fact(name);
    return found != nullptr ? value_of(found->values, "value") : "";
}

std::vector<LogContext::NamedGpu> LogContext::gpus() const {
    std::vector<NamedGpu> found;
    for (const LogFact& mention : report_.log.facts) {
        const std::string text = value_of(mention.values, "value");
        GpuModel model;
        if (mention.name == "gpu" || (mention.name == "gpu-hint" && found.empty())) {
            const std::vector<GpuModel> models = gpus_named(text);
            model = models.size() == 1 ? models.front() : model;
        } else if (mention.name == "failing-capability" || (mention.name == "capability" && found.empty())) {
            model.sm = stated_capability(text);
        }
        NamedGpu* same = find_first(found, [&model](const NamedGpu& gpu) { return gpu.target.sm == model.sm; });
        if (same != nullptr && same->target.name.empty())
            same->target.name = model.name;
        else if (same == nullptr && model.sm != 0)
            found.push_back({{model.name, model.sm}, mention.line});
    }
    return found;
}

Target LogContext::target() const {
    const std::vector<NamedGpu> named = gpus();
    Target target = named.empty() ? Target() : named.front().target;
    target = report_.targets.empty() ? target : report_.targets.front();
    if (target.driver.empty()) {
        target.driver = value("driver");
        const Version stated = cuda_release(value("driver-cuda"));
        target.cuda = (stated ? stated : cuda_of_driver(Version(target.driver))).text();
    }
    target.platform = platform();
    return target;
}

Platform LogContext::platform() const {
    return says("windows") && !says("wsl") ? Platform::windows : Platform::gnu_linux;
}

Version LogContext::program_cuda() const {
    for (const char* name : {"build-cuda", "stated-cuda"}) {
        if (const Version release = cuda_release(value(name)))
            return release;
    }
    // The installed nvcc says nothing about a wheel.
    return says("torch") ? Version() : cuda_release(value("nvcc"));
}

Version LogContext::toolkit() const {
    const Version nvcc = cuda_release(value("nvcc"));
    return nvcc ? nvcc : cuda_release(value("stated-cuda"));
}

Package LogContext::package() const {
    Package package{.python = value("python"),
                    .platform = platform(),
                    .machine = says("arm") ? "arm64" : "",
                    .built_cuda = program_cuda().text()};
    for (const Framework& framework : frameworks()) {
        if (package.name.empty() && says(framework.package))
            package.name = framework.package;
    }
    package.version = package.name == "torch" ? value("torch-version") : "";
    package.bundles_cuda = package.name == "torch";
    return package;
}

std::vector<Image> LogContext::images() const {
    if (std::vector<Image> listed = parse_images(value("image-list")); !listed.empty())
        return listed;
    const Version torch = Version(value("torch-version")).release();
    const TorchWheel* wheel = find_first(torch_wheels(), [&](const TorchWheel& row) {
        return torch >= row.first && torch <= row.last && row.cuda == program_cuda();
    });
    if (wheel != nullptr && !says("arm") && !says("extension"))
        return wheel->images;
    for (const Strings& row : embedded_table("known_builds", 2)) {
        if (says(row[0]))
            return parse_images(row[1]);
    }
    return {};
}

void add_logged_gpus(Report& report) {
    const LogContext context(report);
    std::vector<Device> devices;
    for (const LogContext::NamedGpu& gpu : context.gpus())
        devices.push_back({.name = gpu.target.name.empty() ? sm_name(gpu.target.sm) : gpu.target.name,
                           .sm = gpu.target.sm,
                           .driver = context.value("driver")});
    report.devices = std::move(devices);
}

}  // namespace triage
