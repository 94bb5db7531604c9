#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/advice/advice.h"
#include "core/rules/gpu_code/image_choice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

constexpr int out_of_memory = 2;
constexpr int device_busy = 46;
constexpr int jit_library_missing = 221;

Finding about(std::string_view kind, Severity severity, const Device& device, const Trial& trial) {
    Finding finding =
        make_finding(kind, severity, Confidence::measured,
                     {{"gpu", device.name},
                      {"gpu_cc", device.sm != 0 ? capability_text(device.sm) : ""},
                      {"step", trial.step},
                      {"image", trial.name},
                      {"code", trial.outcome == Outcome::refused ? error_text(name_of(device.api), trial.code) : ""}});
    finding.evidence.push_back(
        {.message = {trial.outcome == Outcome::refused ? "evidence.call-failed" : "evidence.wrong-output"},
         .device = device.name});
    return finding;
}

Finding failed_kernel(const Device& device, const Machine& machine) {
    const Trial& trial = device.kernel;
    if (trial.outcome == Outcome::wrong)
        return about("probe.wrong-result", Severity::error, device, trial);
    if (device.api == Api::opencl)
        return about(trial.step == "clBuildProgram" ? "opencl.build-failed/trial" : "probe.trial-failed",
                     Severity::error, device, trial);
    switch (trial.code) {
        case out_of_memory:
            return about("cuda.out-of-memory/full", Severity::warning, device, trial);
        case device_busy:
            return about("cuda.no-device/busy", Severity::warning, device, trial);
        case jit_library_missing:
            return about("cuda.no-driver/jit-library", Severity::error, device, trial);
        case load_code::jit_disabled: {
            Finding finding = about("cuda.no-kernel-image/jit-disabled", Severity::warning, device, trial);
            add_values(finding, {{"variable", "CUDA_DISABLE_PTX_JIT"}});
            finding.fixes = {{{"fix.unset"}, unset_variable(machine.platform, "CUDA_DISABLE_PTX_JIT")}};
            return finding;
        }
        default:
            return about("probe.trial-failed", Severity::error, device, trial);
    }
}

/// Code from a newer major toolkit than the driver may be refused whatever its architecture.
bool is_surprise(const Trial& cell, const Machine& machine) {
    const bool newer_than_driver = cell.code == load_code::invalid_image || Version(machine.cuda.cuda).first() < 13;
    return cell.outcome == Outcome::wrong ||
           (cell.outcome == Outcome::refused && cell.expected == 0 && !newer_than_driver);
}

}  // namespace

Findings device_trials(const Report& report) {
    Findings findings;
    for (const Device& device : report.devices) {
        const Trial* surprise =
            find_first(device.grid, [&](const Trial& cell) { return is_surprise(cell, report.machine); });
        Finding finding;
        if (device.kernel.outcome > Outcome::passed)
            finding = failed_kernel(device, report.machine);
        else if (surprise != nullptr && surprise->outcome == Outcome::wrong)
            finding = about("probe.wrong-result", Severity::error, device, *surprise);
        else if (surprise != nullptr)
            finding = about("probe.trial-failed/grid", Severity::warning, device, *surprise);
        else
            continue;
        Finding* same = find_first(findings, [&finding](const Finding& other) {
            return other.id == finding.id && other.values == finding.values;
        });
        if (same != nullptr)
            ++same->count;
        else
            findings.push_back(std::move(finding));
    }
    return findings;
}

}  // namespace triage
