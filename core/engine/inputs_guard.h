#pragma once

#include "core/engine/request.h"

/// The product only reads: no output may take the place of an input. Both throw Failure.
namespace triage {

/// Against what the request names, and what lies inside its folders. This can be asked before the job.
void require_not_input(const std::string& output, const Request& request);
/// Against the libraries that the job went on to find.
void require_not_input(const std::string& output, const Facts& facts);

}  // namespace triage
