#pragma once

#include "core/collect/python/python_context.h"
#include "core/model/facts.h"

/// Joins the machine's own records with a remembered run.
namespace triage {

/// The environment that a run or a followed text used.
std::optional<PythonContext> python_in_use(HostFiles& files, const Facts& facts);

RememberedRun state_after(HostFiles& files, const Run& run, const std::optional<PythonContext>& python);

/// A remembered run knows the versions that pip has forgotten, and the packages that are gone.
void complete_packages(std::vector<Change>& changes, const RememberedRun& then, const Values& packages_now);

/// The changes since it last worked, or else those of the last weeks, each with its part in the failure.
void add_changes_before_failure(HostFiles& files, Facts& facts, const Progress& progress);

}  // namespace triage
