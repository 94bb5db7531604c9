#include "core/base/containers.h"
#include "core/fixes/steps.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/image_choice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

constexpr int out_of_memory = 2;
constexpr int device_busy = 46;
constexpr int jit_library_missing = 221;

Finding about(FindingKind kind, Severity severity, const Device& device, const Values& values) {
    Finding finding = make_finding(kind, severity, Confidence::measured, values);
    add_values(finding, {{"gpu", device.name}, {"gpu_cc", device.sm != 0 ? capability_text(device.sm) : ""}});
    finding.evidence.push_back(
        {.message = {finding.values.contains("code") ? "evidence.call-failed" : "evidence.wrong-output"},
         .device = device.name});
    return finding;
}

Finding failed_call(const CallFailure& call) {
    const Device& device = *call.device;
    const Values values{
        {"step", call.step}, {"image", device.kernel.name}, {"code", error_text(name_of(device.api), call.code)}};
    if (device.api == Api::opencl && call.step == "clBuildProgram")
        return about("opencl.build-failed/trial", Severity::error, device, values);
    switch (device.api == Api::cuda ? call.code : 0) {
        case out_of_memory:
            return about("cuda.out-of-memory/full", Severity::warning, device, values);
        case device_busy:
            return about("cuda.no-device/busy", Severity::warning, device, values);
        case jit_library_missing:
            return about("cuda.no-driver/jit-library", Severity::error, device, values);
        case load_code::jit_disabled: {
            Finding finding = about("cuda.no-kernel-image/jit-disabled", Severity::warning, device, values);
            add_values(finding, {{"variable", "CUDA_DISABLE_PTX_JIT"}});
            finding.fixes = {unset_fix("CUDA_DISABLE_PTX_JIT")};
            return finding;
        }
        default:
            return about("probe.trial-failed", Severity::error, device, values);
    }
}

/// Code from a newer major toolkit than the driver may be refused whatever its architecture.
bool is_surprise(const Trial& cell, const Machine& machine) {
    const bool newer_than_driver = cell.code == load_code::invalid_image || Version(machine.cuda.cuda).first() < 13;
    return cell.outcome == Outcome::wrong ||
           (cell.outcome == Outcome::refused && cell.expected == 0 && !newer_than_driver);
}

std::optional<Finding> wrong_answer(const Device& device, const Machine& machine) {
    const Trial* trial = device.kernel.outcome == Outcome::wrong
                             ? &device.kernel
                             : find_first(device.grid, [&](const Trial& cell) { return is_surprise(cell, machine); });
    if (trial == nullptr || device.kernel.outcome == Outcome::refused)
        return std::nullopt;
    Values values{{"step", trial->step}, {"image", trial->name}};
    if (trial->outcome == Outcome::wrong)
        return about("probe.wrong-result", Severity::error, device, values);
    values["code"] = error_text(name_of(device.api), trial->code);
    return about("probe.trial-failed/grid", Severity::warning, device, values);
}

/// Like cards fail alike.
void add_once(Ruling& ruling, Finding finding, const Symptom* symptom) {
    Claim* same = find_first(ruling.claims, [&finding](const Claim& other) {
        return other.finding.id == finding.id && other.finding.values == finding.values;
    });
    if (same != nullptr)
        ++same->finding.count;
    else
        ruling.add(std::move(finding), symptom);
}

void report_kernels(Ruling& ruling, const Facts& facts, CheckKey key, Api api, std::string_view without_device) {
    std::vector<Device> devices = facts.devices;
    std::erase_if(devices, [api](const Device& device) { return device.api != api || !device.usable; });
    const bool failed = any_of(devices, [&facts](const Device& device) {
        return device.kernel.outcome == Outcome::refused || wrong_answer(device, facts.machine);
    });
    const bool untried =
        any_of(devices, [](const Device& device) { return device.kernel.outcome == Outcome::skipped; });
    const std::string_view unfinished = untried ? "skipped.not-reached" : "";
    ruling.report(key, failed, devices.empty() ? without_device : unfinished);
}

}  // namespace

Ruling device_trials(const Case& c) {
    Ruling ruling;
    for (const auto& [symptom, call] : c.symptoms_of<CallFailure>())
        add_once(ruling, failed_call(call), &symptom);
    for (const Device& device : c.facts.devices) {
        if (auto finding = wrong_answer(device, c.facts.machine))
            add_once(ruling, std::move(*finding), nullptr);
    }
    if (c.facts.machine.inspected) {
        report_kernels(ruling, c.facts, CheckKey::cuda_kernels, Api::cuda, "skipped.no-cuda-device");
        report_kernels(ruling, c.facts, CheckKey::opencl_kernels, Api::opencl, "skipped.no-opencl-device");
    }
    return ruling;
}

}  // namespace triage
