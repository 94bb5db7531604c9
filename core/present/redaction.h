#pragma once

#include "core/model/report.h"

namespace triage {

/// Who is writing the report. Names in home-like paths and prompts are found without it.
struct Identity {
    Strings users;
    std::string home;
    std::string host;
};

/// A copy with user names, host names, serial numbers and UUIDs masked, in every field.
Report redacted(const Report& report, const Identity& identity);

}  // namespace triage
