#pragma once

#include "core/model/finding.h"

/// The only place that writes sh, cmd, PowerShell or a Dockerfile.
namespace triage {

/// The steps for each shell of the place. A shell gets all of them or none.
/// Wherever the text `home` stands in a path, the shell's own name for the home folder takes its place.
std::vector<Command> spell(const Steps& steps, const Place& place, std::string_view home = {});

/// Whether a new last line of a Dockerfile, or its FROM, can carry the step out.
bool fits_dockerfile(const Step& step);

/// Fills in all that follows from a fix's steps. One with only words gets a manual step.
void spell_out(Fix& fix, Platform platform);

}  // namespace triage
