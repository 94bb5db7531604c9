#pragma once

#include <string>
#include <vector>

#include "core/base/failure.h"
#include "core/base/text.h"

namespace triage {

/// A library that a loader looked for, and that no later search found under that or a like name.
struct FailedSearch {
    std::string library;
    std::string program;
    bool harmless = true;  ///< The program went on without it, and lost no GPU by that.
};

/// Something that could not be watched. The reason is a key under "unseen".
struct TraceGap {
    std::string reason;
    std::string program;
};

/// What happened when a command was run and watched.
struct Run {
    Strings command;  ///< Empty if nothing was run.
    std::string folder;
    int exit_code = 0;   ///< After a signal, 128 and its number.
    std::string signal;  ///< Its name, or on Windows the NTSTATUS.
    bool interrupted = false;
    double seconds = 0;
    int programs = 0;  ///< How many were started.
    Strings loaded;
    std::vector<FailedSearch> not_found;
    std::vector<TraceGap> unseen;

    // Of the process that came nearest to the GPU.
    Values set_by;  ///< For each variable that a launcher changed: that launcher.
    bool sought_driver = false;
    std::string driver_library;

    bool driver_logged = false;  ///< The driver keeps a log, so it would have told of a kernel that it refused.
    bool fell_back = false;      ///< The program said that it goes on with the CPU.
    bool traced_cudnn = false;
    std::string cudnn_reason;  ///< cuDNN's own words for the call that it refused.

    explicit operator bool() const { return !command.empty(); }
    bool failed() const { return exit_code != 0 && !interrupted; }
};

}  // namespace triage
