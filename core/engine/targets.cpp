#include "core/engine/targets.h"

#include "core/base/containers.h"
#include "core/collect/machine/machine_facts.h"
#include "core/engine/output.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/gpus.h"
#include "core/os/system.h"

namespace triage {
namespace {

/// Takes "535.104.05", "R535", and Windows' "31.0.15.3623".
std::string driver_version(const std::string& typed) {
    std::string text = lower(trim(typed));
    text.erase(0, text.starts_with('r') || text.starts_with('v') ? 1 : 0);
    if (const Strings parts = split(text, "."); parts.size() == 4 && !parts[2].empty() && parts[3].size() == 4)
        text = parts[2].back() + parts[3].substr(0, 2) + "." + parts[3].substr(2);
    const int branch = Version(text).first();
    if (branch < 200 || branch > 9999 || text.find_first_not_of("0123456789.") != std::string::npos)
        throw Failure("error.bad-driver", {{"driver", typed.empty() ? "\"\"" : typed}});
    return text;
}

Target target_from_spec(const std::string& spec, const std::string& driver) {
    if (const std::optional<Gfx> gfx = parse_gfx(spec))
        return {.arch = *gfx};
    if (const std::optional<Gfx> gfx = gpus_named(spec).empty() ? gfx_of_card(spec) : std::nullopt)
        return {.name = spec, .arch = *gfx};
    const GpuModel model = gpu_from_spec(spec);
    return {.name = model.name,
            .arch = model.sm,
            .driver = driver,
            .cuda = cuda_of_driver(Version(driver)).text(),
            .cpu = implied_cpu(model.name, model.sm)};
}

}  // namespace

Version typed_glibc(const Request& request) {
    const Version glibc(request.glibc);
    if (!request.glibc.empty() && (glibc.count() < 2 || glibc.first() != 2))
        throw Failure("error.bad-glibc", {{"text", request.glibc}});
    return glibc.release();
}

void apply_cpu_and_glibc(const Request& request, std::vector<Target>& targets) {
    const Version glibc = typed_glibc(request);
    for (Target& target : targets) {
        target.glibc = glibc ? glibc : target.glibc;
        if (request.cpu == Cpu::unknown)
            continue;
        if (const Cpu own = implied_cpu(target.name, target.sm()); own != Cpu::unknown && own != request.cpu)
            throw Failure("error.cpu-of-gpu", {{"gpu", target.label()}, {"cpu", name_of(own)}});
        target.cpu = request.cpu;
    }
}

std::vector<Target> named_targets(const Request& request) {
    if (!request.driver.empty() && request.gpus.empty())
        throw Failure("error.driver-without-gpu");
    const std::string driver = request.driver.empty() ? "" : driver_version(request.driver);
    std::vector<Target> targets;
    for (const std::string& spec : request.gpus)
        targets.push_back(target_from_spec(spec, driver));
    for (const std::string& path : request.machines) {
        const Report saved = load_report(path);
        std::vector<Target> found = targets_of(saved.machine, saved.devices);
        if (found.empty())
            throw Failure("error.machine-without-gpu", {{"path", path}});
        for (Target& target : found)
            target.source = path;
        append(targets, std::move(found));
    }
    apply_cpu_and_glibc(request, targets);
    return targets;
}

PackageRequest package_request_of(const Request& request, const std::vector<Target>& targets) {
    const Version python(request.python);
    if (!request.python.empty() && (python.count() < 2 || python.first() != 3))
        throw Failure("error.bad-python", {{"text", request.python}});
    PackageRequest requested{.python = python.release().text(),
                             .platform = request.platform.value_or(host_platform()),
                             .pypi_only = request.pypi_only,
                             .cpu = request.cpu,
                             .glibc = typed_glibc(request)};
    // A plan for a Jetson or a Grace is often made on a Windows laptop, and they run Linux.
    if (!request.platform && any_of(targets, [](const Target& each) { return each.cpu == Cpu::aarch64; }))
        requested.platform = Platform::gnu_linux;
    if (!request.platform && !request.machines.empty())
        requested.platform = load_report(request.machines.front()).machine.platform;
    if (request.gpus.empty() && request.machines.empty()) {
        requested.cpu = requested.cpu != Cpu::unknown ? requested.cpu : host_cpu();
        requested.glibc = requested.glibc || !request.root.empty() ? requested.glibc : Version(os::glibc_version());
    }
    return requested;
}

}  // namespace triage
