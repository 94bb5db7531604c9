#pragma once

#include "core/model/report.h"

namespace triage {

std::vector<Difference> compare_reports(const Report& first, const Report& second);
/// The same for two reports that have no differences.
std::string outline_of(const Report& report);

}  // namespace triage
