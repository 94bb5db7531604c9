#pragma once

#include <optional>

#include "core/base/requirement.h"

/// What `pip list`, `conda list` and `conda list --export` print: a row for each package, with its name and version
/// first. People save it from a terminal, with the prompt and the installer's notices around it.
namespace triage {

/// The row as a pin. A package that is installed in place has its folder as `url`.
std::optional<Requirement> parse_listing_row(std::string_view line);

/// Whether it is a heading, a prompt or a notice.
bool is_around_listing(const std::string& line);

}  // namespace triage
