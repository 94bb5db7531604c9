#pragma once

#include <vector>

#include "core/model/symptom.h"

namespace triage {

/// The failures that the probes met: in the driver, in a toolkit's runtime, on a device and in cuDNN.
std::vector<Symptom> probe_symptoms(const Facts& facts);

}  // namespace triage
