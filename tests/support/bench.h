#pragma once

#include "core/model/json.h"
#include "tests/support/harness.h"

#define SKIP_WITHOUT_TRACING                                                         \
    SKIP_WITHOUT("gcc")                                                              \
    if (const std::string blind = unseen(Bench().watched("true")); !blind.empty()) { \
        QSKIP(("this system limits tracing: " + blind).c_str());                     \
    }

namespace triage::test {

/// Compiles real programs, and runs them under the real command line.
struct Bench : Scratch {
    /// The report of `gputriage run ARGUMENTS`, in this folder.
    Report watched(const std::string& arguments, const std::string& before = {}) {
        status = shell(before + " " + gputriage_command() + " run --json report.json " + arguments).status;
        return load_report(path("report.json"));
    }

    /// Pastes the first fix into a shell, and then the command.
    int status_after_fix(const Report& report, const std::string& command) const {
        std::string script;
        for (const Command& line : report.findings.at(0).fixes.at(0).commands)
            script += line.text + "\n";
        return shell(script + command).status;
    }

    void build_opener(const std::string& on_failure) const {
        build(
            "exe app '#include <dlfcn.h>\n#include <stdio.h>\nint main(int n, char** names) { while (*++names) "
            "if (!dlopen(*names, RTLD_NOW)) {" +
            on_failure + "} return 0; }' -ldl");
    }

    int status = -1;
};

inline std::string unseen(const Report& report) {
    Strings reasons;
    for (const TraceGap& each : report.run.unseen)
        reasons.push_back(each.reason);
    return join(reasons, " ");
}

}  // namespace triage::test
