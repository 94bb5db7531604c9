#pragma once

#include "core/collect/inputs/subject.h"

namespace triage {

inline constexpr std::size_t most_folder_entries = 2'000'000;

/// Adds what lies under some folders to a subject.
void scan_folders(HostFiles& files, const Strings& folders, Subject& subject, const Progress& progress);

/// Completes a subject that stands for all of its `folder`, which may be a Python environment or a conda package.
Subject with_folder_contents(HostFiles& files, Subject subject, const Progress& progress);

}  // namespace triage
