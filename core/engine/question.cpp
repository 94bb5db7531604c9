#include "core/engine/question.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/machine/machine_facts.h"
#include "core/os/files.h"
#include "core/os/system.h"

namespace triage {
namespace {

/// PowerShell does not look in the current folder, so a download that was only unpacked needs its path.
std::string own_command() {
    const std::string own = os::executable_path();
    const std::string program = paths::join(paths::parent(own), "gputriage.exe");
    const bool is_on_path = any_of(words(os::variable("PATH"), ";"), [&own](const std::string& folder) {
        return os::status(paths::with_slashes(folder)).identity == os::status(paths::parent(own)).identity;
    });
    return !is_on_path && os::is_file(program) ? os::native_path(program) : "gputriage";
}

}  // namespace

Question question_of(const Request& request, const Strings& own_options) {
    const auto whole = [](const std::string& path) { return os::native_path(os::absolute_path(path)); };
    Strings words{name_of(request.kind)};
    const auto add = [&words](const char* option, const std::string& value) { append(words, {option, value}); };
    for (const std::string& path : request.paths)
        words.push_back(path == "-" ? path : whole(path));
    if (!request.image.empty())
        add("--image", request.image);
    append(words, own_options);
    for (const std::string& gpu : request.gpus)
        add("--gpu", gpu);
    if (!request.driver.empty())
        add("--driver", request.driver);
    for (const std::string& path : request.machines)
        add("--machine", whole(path));
    if (request.cpu != Cpu::unknown)
        add("--cpu", name_of(request.cpu));
    if (!request.glibc.empty())
        add("--glibc", request.glibc);
    if (!request.python.empty())
        add("--python", request.python);
    if (request.platform)
        add("--os", request.platform == Platform::windows ? "windows" : "linux");
    if (!request.root.empty())
        add("--root", whole(request.root));
    for (const auto& [name, value] : request.environment) {
        if (!may_be_secret(name))
            add("--env", name + "=" + value);
    }
    for (const std::string& folder : request.include_folders)
        add("-I", whole(folder));
    if (!request.cudnn.empty())
        add("--cudnn", whole(request.cudnn));
    if (!request.libraries_from.empty())
        add("--libraries-from", whole(request.libraries_from));
    if (request.timeout != Request().timeout)
        add("--timeout", decimal(std::chrono::duration<double>(request.timeout).count(), 3));
    return {.command = std::move(words),
            .program = os::is_windows && !request.probe_program.empty() ? own_command() : "gputriage",
            .environment = request.environment,
            .describes_driver = !request.driver.empty() || !request.machines.empty(),
            .required = request.required};
}

}  // namespace triage
