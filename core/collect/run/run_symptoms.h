#pragma once

#include "core/model/case.h"

namespace triage {

/// A log cannot say whether its program survived a message; a watched run can. Takes out the symptoms that it
/// survived, and adds what the run saw to those that stay.
void weigh_by_run(Case& c);

}  // namespace triage
