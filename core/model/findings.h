#pragma once

#include <string>
#include <vector>

#include "core/model/case.h"
#include "core/model/finding.h"
#include "core/model/kinds.h"

namespace triage {

using Findings = std::vector<Finding>;

/// Values that are empty are left out.
Finding make_finding(FindingKind kind, Severity severity, Confidence confidence, Values values = {});
/// An error with the symptom's values and count. It is as sure as the symptom's source, and quotes a log's line.
Finding finding_from(const Case& c, const Symptom& symptom, FindingKind kind);

/// "id/reason", under which the catalogue and the table of commands know a finding.
std::string kind_of(const Finding& finding);
inline bool is_kind(const Finding& finding, FindingKind kind) {
    return kind_of(finding) == kind.name();
}
/// Whatever its reason.
inline bool has_id(const Finding& finding, FindingKind kind) {
    return finding.id == kind.id();
}
void set_kind(Finding& finding, FindingKind kind);
/// Sets a kind that the facts make likely without proving it.
void suspect(Finding& finding, FindingKind kind);
/// Adds the values that are not empty, and keeps those already there.
void add_values(Finding& finding, const Values& values);
/// Adds a line of the log as evidence, once. Of a long line it takes the part around the column.
void quote(Finding& finding, const Log& log, int line, int column = 0);

/// gpu, gpu_cc, sm, driver and driver_cuda.
Values target_values(const Target& target);
/// "a, b, c, … (+4)".
std::string shortlist(const Strings& items, std::size_t most);

}  // namespace triage
