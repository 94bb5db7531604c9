#pragma once

#include <optional>

#include "core/model/finding.h"
#include "core/model/python.h"

namespace triage {

/// A `package` is Python's, and `system` the distribution's. A `checkout` is git's.
TRIAGE_ENUM(ChangeKind, package, conda, system, driver, kernel, boot, lock_file, checkout, variable, library)

/// How near a change is to a failure. The later are nearer; `named` is in the error's own words.
TRIAGE_ENUM(Involvement, unknown, none, loaded, imported, traceback, named, crash)

struct Change {
    std::string what;
    std::optional<std::string> from;  ///< Nothing if it is unknown, or the thing was absent.
    std::optional<std::string> to;
    std::string when;  ///< Empty where only a remembered run shows the change.
    ChangeKind kind = ChangeKind::package;
    int entry = 0;  ///< Changes that were made together share it. The newest is 1.
    Involvement involvement = Involvement::unknown;

    // The rest is not saved.
    std::string place;    ///< conda's channel, or a checkout's folder.
    std::string build;    ///< conda's, of `from`.
    int distance = 0;     ///< Among those with one involvement, the lower is nearer.
    bool is_new = false;  ///< It is known to have been absent.
    bool is_driver_package = false;
};

inline bool is_nvidia_driver(const Change& change) {
    return change.kind == ChangeKind::driver || change.is_driver_package;
}

/// What is known of the past besides the changes.
struct History {
    std::string last_worked;  ///< When a remembered run ended well. The changes are then those since.
    std::vector<Message> notes;

    // The rest is not saved.
    PythonEnvironment environment;  ///< Listed, and not checked.
    bool code_is_newer = false;     ///< The user's own files were edited after the changes.
    bool awaits_restart = false;    ///< The driver on the disk is newer than the start of the machine.
};

/// How things stood when a command worked. It holds no argument, output or secret.
struct RememberedRun {
    /// Rises only when an older release could no longer read one correctly.
    static constexpr int newest_format = 1;

    int format = newest_format;
    std::string when;
    Values packages;
    Values libraries;  ///< The path of each that is no Python package's, by its name.
    std::string driver;
    std::string kernel;
    Values variables;
};

}  // namespace triage
