#include "core/collect/run/start_fault.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/files/host_files.h"
#include "core/os/system.h"

namespace triage {
namespace {

std::string file_in(const std::string& folder, const std::string& name) {
    const std::string path = paths::is_absolute(name) ? name : paths::join(folder, name);
    return os::is_file(path) ? path : "";
}

/// As execvp finds it; empty if it does not.
std::string program_named(const std::string& name, const std::string& folder) {
    if (contains(name, "/"))
        return file_in(folder, name);
    for (const std::string& entry : split(os::variable("PATH"), ":")) {
        if (std::string path = file_in(folder, paths::join(entry.empty() ? "." : entry, name)); !path.empty())
            return path;
    }
    return {};
}

}  // namespace

std::optional<Failure> missing_interpreter(const std::string& command, const std::string& folder) {
    // An interpreter may be a script itself, to this depth.
    constexpr int most_interpreters = 5;
    constexpr std::size_t longest_first_line = 256;
    std::string program = os::is_windows ? "" : program_named(command, folder);
    for (int depth = 0; depth < most_interpreters && !program.empty(); ++depth) {
        Values values{{"command", command}, {"path", paths::normalise(program)}};
        const std::string first_line(before(os::read_text(program, longest_first_line).value_or(""), "\n"));
        Strings line = first_line.starts_with("#!") ? split(first_line.substr(2), " \t") : Strings();
        std::erase(line, "");
        if (line.empty()) {
            const BinaryPtr binary = HostFiles().open(program);
            const std::string& loader = values["interpreter"] = binary && binary->elf ? binary->elf->interpreter : "";
            return loader.empty() || os::is_file(loader) ? std::nullopt
                                                         : std::optional(Failure("error.no-loader", values));
        }
        const bool uses_env =
            line.size() == 2 && line[0].ends_with("/env") && os::is_file(line[0]) && !line[1].starts_with('-');
        const std::string& interpreter = values["interpreter"] = line[uses_env ? 1 : 0];
        program = uses_env ? program_named(interpreter, folder) : file_in(folder, interpreter);
        if (program.empty())
            return Failure(interpreter.ends_with('\r') ? "error.windows-line-ends" : "error.no-interpreter", values);
    }
    return std::nullopt;
}

}  // namespace triage
