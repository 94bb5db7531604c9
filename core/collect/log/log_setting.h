#pragma once

#include "core/model/case.h"

namespace triage {

struct LoggedGpu {
    Target target;
    int line = 0;
};

/// Each kind of GPU that a log names, the one that its error is about first.
std::vector<LoggedGpu> logged_gpus(const Log& log);
std::vector<Device> logged_devices(const Log& log);

/// Fills in the system and the program, as far as the case's log tells of them.
void add_logged_setting(Case& c);

}  // namespace triage
