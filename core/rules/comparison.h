#pragma once

#include "core/model/report.h"

namespace triage {

std::vector<Difference> compare_reports(const Report& first, const Report& second);

}  // namespace triage
