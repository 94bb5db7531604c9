#include "core/rules/loader/load_fixes.h"

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"
#include "core/rules/advice/advice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

std::vector<Command> file_commands(const char* cmd, const char* powershell, const std::string& from,
                                   const std::string& to) {
    std::vector<Command> commands;
    if (is_safe_in_cmd_quotes(from + to))
        commands.push_back({Shell::cmd, std::string(cmd) + " \"" + from + "\" \"" + to + "\""});
    commands.push_back({Shell::powershell, std::string(powershell) + " -LiteralPath " + quote_powershell(from) +
                                               " -Destination " + quote_powershell(to)});
    return commands;
}

Fix fix_for(const Remedy& remedy, Platform platform) {
    const std::string key = "fix." + name_of(remedy.kind);
    Fix fix{
        .action = {key,
                   {{"subject", remedy.subject}, {"variable", remedy.variable}, {"destination", remedy.destination}}},
        .side_effect = {remedy.variable.empty() ? "side-effect.files" : "side-effect.variable"},
        .simulated = true};
    if (!remedy.variable.empty())
        fix.environment = {{remedy.variable, remedy.value}};
    switch (remedy.kind) {
        case RemedyKind::remove_folder:
            fix.commands = remedy.value.empty() ? unset_variable(platform, remedy.variable)
                                                : set_variable(platform, remedy.variable, remedy.value, false);
            break;
        case RemedyKind::copy_beside:
            fix.commands = file_commands("copy /Y", "Copy-Item", remedy.subject, remedy.destination);
            break;
        case RemedyKind::remove_file:
            fix.commands = file_commands("move", "Move-Item", remedy.subject, remedy.subject + ".off");
            break;
        case RemedyKind::add_dll_directory:
            fix.commands = {{Shell::any, "import os; os.add_dll_directory(\"" +
                                             replace_all(replace_all(remedy.subject, "\\", "\\\\"), "\"", "\\\"") +
                                             "\")"}};
            fix.side_effect = {};
            break;
        default:
            fix.commands = set_variable(platform, remedy.variable, remedy.subject, true);
    }
    return fix;
}

/// Names what is there in place of a CUDA library of another major release.
void note_other_major(Finding& finding, const std::string& library, const Report& report) {
    for (const FileReport& file : report.files) {
        if (library_stem(file.name) == library_stem(library) &&
            version_in_name(file.name).first() != version_in_name(library).first()) {
            finding.remarks.push_back({"remark.other-major", {{"present", file.name}}});
            return;
        }
    }
}

}  // namespace

void advise_on_missing_library(Finding& finding, const std::string& library, bool python) {
    const int major = cuda_major_of(library);
    const std::string package = pip_package_of(library);
    if (library_family(library) == LibraryFamily::redistributable || lower(library).starts_with("microsoft.vc")) {
        finding.fixes.push_back({{"fix.install-redistributable"}});
    } else if (library_stem(library) == "zlibwapi") {
        finding.fixes.push_back({{"fix.install-zlibwapi"}});
    } else if (library_family(library) == LibraryFamily::gpu_loader) {
        finding.fixes.push_back({{"fix.install-gpu-loader"}});
    } else if (library_family(library) == LibraryFamily::cudnn) {
        finding.fixes.push_back(
            {{"fix.install-cudnn",
              {{"major", version_in_name(library) ? std::to_string(version_in_name(library).first()) : ""}}}});
    } else if (is_cuda_library(library)) {
        const std::string release =
            major >= 11 || major == 0 ? std::to_string(major) : version_in_name(library).release().text();
        if (python && major >= 11) {
            // From CUDA 13 on the packages drop their suffix.
            const std::string name = major >= 13 ? package : package + "-cu" + release;
            finding.fixes.push_back(
                {{"fix.install-package", {{"replacement", name}}}, {{Shell::any, "python -m pip install " + name}}});
        }
        finding.fixes.push_back({{"fix.install-toolkit", {{"cuda", major > 0 ? release : ""}}}});
    }
}

void advise_on_fault(Finding& finding, const LoadFault& fault, const FileReport& file, const Report& report) {
    if (finding.severity == Severity::info)
        return;
    if (fault.remedy.kind != RemedyKind::none)
        finding.fixes.push_back(fix_for(fault.remedy, file.platform()));
    const Target target = report.targets.empty() ? Target() : report.targets.front();
    const Version introduced(value_of(finding.values, "introduced"));
    if (fault.kind == FaultKind::missing || fault.kind == FaultKind::assembly) {
        advise_on_missing_library(finding, fault.library, !file.package.empty() || file.role == FileRole::extension);
        if (is_cuda_library(fault.library))
            note_other_major(finding, fault.library, report);
    } else if (introduced && is_driver_library(fault.library)) {
        advise_on_old_driver(finding, target, driver_of_cuda(introduced, file.platform()));
    } else if (introduced) {
        finding.fixes.push_back({{"fix.newer-runtime"}});
    }
}

}  // namespace triage
