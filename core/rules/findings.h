#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/report.h"

namespace triage {

using Findings = std::vector<Finding>;

/// `kind` is an id, or "id/reason". Values that are empty are left out.
Finding make_finding(std::string_view kind, Severity severity, Confidence confidence, Values values = {});
/// "id/reason", under which the catalogue and the table of commands know a finding.
std::string kind_of(const Finding& finding);
void set_kind(Finding& finding, std::string_view kind);
/// Adds the values that are not empty, and keeps those already there.
void add_values(Finding& finding, const Values& values);

/// gpu, gpu_cc, sm, driver and driver_cuda.
Values target_values(const Target& target);
/// "a, b, c, … (+4)".
std::string shortlist(const Strings& items, std::size_t most);

/// Gives each finding the standard fix and check of its kind, where its rule had nothing more specific.
void add_standard_advice(Findings& findings, Platform platform);

}  // namespace triage
