#pragma once

#include <string_view>

namespace triage {

/// Whether the tables know that this name, on PyPI or on its maker's index, is the project that it seems to be. Anybody
/// can register a free name there, and installing a package runs its code. `name` is canonical.
bool is_known_package(std::string_view name);

/// Whether it is known to be built from a project's own tree, so that a namesake on an index would be a stranger's.
bool is_project_package(std::string_view name);

}  // namespace triage
