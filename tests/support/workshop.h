#pragma once

#include <QDir>

#include "core/base/shell.h"
#include "tests/support/bench.h"

namespace triage::test {

/// A project in "app", with the user's state and a package index beside it.
struct Workshop : Scratch {
    Workshop() {
        for (const char* folder : {"app", "index"})
            QDir().mkpath(QString::fromStdString(path(folder)));
    }

    /// In the project's folder, in a new shell.
    Finished in_app(const std::string& script) const {
        return shell(
            "export XDG_STATE_HOME=$PWD/state HOME=$PWD/home PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD/index "
            "PYTHONDONTWRITEBYTECODE=1; gputriage() { " +
            gputriage_command() + " \"$@\"; }; cd app\n" + script);
    }

    void prepare(const std::string& script) const {
        if (const Finished done = in_app(script); done.status != 0)
            throw std::runtime_error((qWarning("%s", done.errors.c_str()), "a fixture did not build"));
    }

    /// The report of `gputriage fix ARGUMENTS`.
    Report fixed(const std::string& arguments, const std::string& before = {}) {
        status = in_app(before + "\ngputriage fix --json ../report.json " + arguments).status;
        return load_report(path("report.json"));
    }

    bool works(const Strings& command, const std::string& before = {}) const {
        std::string line = before + "\n";
        for (const std::string& word : command)
            line += quote_sh(word) + " ";
        return in_app(line).status == 0;
    }

    /// Every name, permission and byte of the project.
    std::string tree() const {
        return in_app("{ find . -printf '%p %m %l\\n'; find . -type f -exec md5sum {} +; } | sort").output;
    }

    /// Puts a wheel with one module and one command on the index.
    void publish(const std::string& name, const std::string& version, const std::string& code) const {
        const std::string info = "wheel/" + name + "-" + version + ".dist-info/";
        write("wheel/" + name + "/__init__.py", code + "\ndef main(): pass\n");
        write(info + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n");
        write(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
        write(info + "entry_points.txt", "[console_scripts]\n" + name + " = " + name + ":main\n");
        write(info + "RECORD", "");
        build("cd wheel; python3 -m zipfile -c ../index/" + name + "-" + version + "-py3-none-any.whl *; rm -r *");
    }

    int status = -1;
};

/// "same worked+", where + marks one that was kept.
inline std::string outcomes(const Report& report) {
    Strings all;
    for (const FixAttempt& attempt : report.attempts)
        all.push_back(name_of(attempt.outcome) + (attempt.kept ? "+" : ""));
    return join(all, " ");
}

}  // namespace triage::test
