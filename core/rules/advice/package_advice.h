#pragma once

#include "core/rules/findings.h"

namespace triage {

/// Adds the pip command for the newest build that the guard lets through, or what to look for where the tables know
/// none, and what the user should know with it.
void advise_on_package(const Case& c, Finding& finding, const Package& package, const Target& target);

}  // namespace triage
