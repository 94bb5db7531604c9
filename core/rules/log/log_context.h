#pragma once

#include <string_view>

#include "core/base/version.h"
#include "core/model/report.h"

namespace triage {

/// What a log says about the machine and the program, in the types that the other rules use.
class LogContext {
public:
    explicit LogContext(const Report& report) : report_(report) {}

    /// The most reliable statement of a fact, or null.
    const LogFact* fact(std::string_view name) const;
    std::string value(std::string_view name) const;
    bool says(std::string_view name) const { return fact(name) != nullptr; }

    struct NamedGpu {
        Target target;
        int line = 0;
    };
    /// Each kind of GPU that the log names, the one that its error is about first.
    std::vector<NamedGpu> gpus() const;
    /// The target that the user gave, or else the log's own GPU and driver.
    Target target() const;
    Platform platform() const;

    /// The CUDA release that the program was built with, as far as the log tells.
    Version program_cuda() const;
    Version toolkit() const;
    /// The Python package at fault; its name is empty if none shows.
    Package package() const;
    /// The GPU code that the program is said or known to hold.
    std::vector<Image> images() const;

private:
    const Report& report_;
};

/// Lists the log's GPUs as the report's devices.
void add_logged_gpus(Report& report);

}  // namespace triage
