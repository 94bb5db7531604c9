#pragma once

#include "core/fixes/planner/installer.h"

namespace triage {

/// Ways to bring an installed framework and its compiled add-ons together again, the surest first. The framework
/// stays if each add-on is known to have a release for it.
std::vector<Fix> matching_add_ons(const Case& c, const Installer& installer, const std::string& framework,
                                  const Strings& add_ons);

}  // namespace triage
