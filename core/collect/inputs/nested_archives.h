#pragma once

#include <cstdint>

#include "core/collect/files/host_files.h"

namespace triage {

/// By its name and its content. Documents, checkpoints and jars are zips too, and in a folder nobody means those.
/// Inside an archive, which is how software is shipped, jars and their like count too.
bool is_nested_archive(std::string_view path, Content content, bool in_archive = false);

/// How much of such an archive must be unpacked from the one around it for a glance.
std::uint64_t bytes_for_a_glance(std::string_view path, std::string_view start);

/// Those that may hold code, as far as their names and a glance at their first members tell.
Strings archives_with_code(HostFiles& files, const Strings& archives, bool in_archive, const Progress& progress);

}  // namespace triage
