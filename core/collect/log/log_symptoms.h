#pragma once

#include <optional>
#include <vector>

#include "core/knowledge/knowledge.h"
#include "core/model/symptom.h"

namespace triage {

/// Each error of a log, and each line that shows a failure which no signature knows.
std::vector<Symptom> log_symptoms(const Log& log, Platform platform);

/// What a signature's words show, given what they captured. Nothing if its record names no symptom or kind that exists.
std::optional<Symptom::What> symptom_of(std::string_view stated, const std::string& name, const Values& values);

}  // namespace triage
