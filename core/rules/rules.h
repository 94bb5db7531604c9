#pragma once

#include "core/base/version.h"
#include "core/rules/findings.h"

/// Each rule is a pure function from a report's facts to findings, in the file of its name.
namespace triage {

/// Runs the rules that apply to the report's kind, and fills in its verdicts, findings, checks and summary.
void judge(Report& report);

Findings kernel_images(const Report& report);
Findings driver_versions(const Report& report);
Findings load_faults(const Report& report);
Findings file_state(const Report& report);
Findings python_packages(const Report& report);
Findings kernel_sources(const Report& report);
Findings probe_endings(const Report& report);
Findings driver_state(const Report& report);
Findings device_trials(const Report& report);
Findings toolkit_fit(const Report& report);
Findings opencl_setup(const Report& report);
Findings cudnn_state(const Report& report);
Findings log_causes(const Report& report);

std::vector<Check> list_checks(const Report& report);
std::vector<Difference> compare_reports(const Report& first, const Report& second);

/// Whether these builds of an OpenCL source leave every target within its local memory.
bool kernels_fit(const std::vector<KernelBuild>& builds, const std::vector<Target>& targets);

// Shared by the rules for files and for logs.

/// Says why a set of images cannot serve a GPU, in the finding's reason and evidence.
void explain_missing_image(Finding& finding, const std::vector<Image>& images, const Target& target);
/// The fixes for a program whose CUDA runtime or PTX is of a release that the driver cannot serve.
void advise_on_old_driver(Finding& finding, const Target& target, const Version& needed_driver);
/// For a toolkit that cannot build for a GPU.
Finding unknown_to_compiler(const Version& toolkit, const Target& target, Severity severity);
/// "pip install nvidia-cublas-cu12", the redistributable or the driver: where a missing library properly comes from.
void advise_on_missing_library(Finding& finding, const std::string& library, bool python);

}  // namespace triage
