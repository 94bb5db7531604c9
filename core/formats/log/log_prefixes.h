#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/log.h"

// Whatever relays a program's output puts its own words before each line: Compose a service's name, a journal the time
// and host, a logger its level. A message of several lines reads as one only without them. The common forms are known
// by sight, and any other by the lines having it in common.

namespace triage {

std::string_view without_known_prefixes(std::string_view line);

/// For each line, how many bytes of it are the prefix that most lines have in common. Empty if there is none.
/// A prefix ends at or before `longest` bytes.
std::vector<std::size_t> shared_prefix_lengths(const std::vector<LogLine>& lines, std::size_t longest);

/// A level such as WARNING stays as "[WARNING] " if the lines differ in theirs, as only then it says something.
std::vector<LogLine> without_shared_prefix(std::vector<LogLine> lines, const std::vector<std::size_t>& lengths);

}  // namespace triage
