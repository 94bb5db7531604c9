#pragma once

#include "core/model/case.h"
#include "core/model/finding.h"

/// Package steps for a fault that names what it needs, and leaves the rest to the planner.
namespace triage {

/// What the program's error says of the packages that are asked for.
enum class Presence { unknown, absent };

/// Installs requirements into the program's environment, with that environment's own installer.
///
/// A GPU package gets the build that fits the target, with its companions, and whatever is in its way is removed first.
/// So a fix never has to uninstall what it installs; with `options.reinstall`, even the same version is replaced.
/// Other names are passed on if the tables know them. For `-e .`, give "." with `options.editable`, and for
/// `-r FILE`, no requirement.
///
/// The steps are whole, or there are none. The action then says why: a name is unknown, or no build fits.
Fix install_requirements(const Case& c, const Strings& requirements, const InstallOptions& options = {},
                         Presence presence = Presence::unknown);

Steps remove_packages(const Case& c, const Strings& names);
/// `specs` are conda's: "cuda-toolkit=12.4".
Steps install_with_conda(const Case& c, const Strings& specs, const std::string& channel = "conda-forge");
/// The environment's Python with these arguments, for a tool that changes that environment.
Step run_python(const Case& c, Strings arguments);

}  // namespace triage
