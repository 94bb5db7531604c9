#pragma once

#include "core/rules/ruling.h"

/// The rules for what was seen of a watched run itself. Each is given the claims of all other rules, and may change
/// them.
namespace triage {

void judge_limits(const Case& c, std::vector<Claim>& claims);
void judge_kernels(const Case& c, std::vector<Claim>& claims);
void judge_crashes(const Case& c, std::vector<Claim>& claims);
void judge_stall(const Case& c, std::vector<Claim>& claims);
void judge_variables(const Case& c, std::vector<Claim>& claims);

/// All of them, and those of gpu_use.h, in the order in which one explains the next.
void judge_seen_faults(const Case& c, std::vector<Claim>& claims);

/// Whether an error is known that says why the run failed, and not only a guess or a fault that it may never have met.
bool has_known_cause(const Case& c, const std::vector<Claim>& claims);

/// Makes a finding the answer. Failures that were not understood become its evidence, and the kinds that match
/// `effects` its consequences.
void lead_with(Finding finding, const Strings& effects, std::vector<Claim>& claims);

/// python_line, and the frames as evidence.
void add_stack(Finding& finding, const CallStack& stack);

}  // namespace triage
