#pragma once

#include <initializer_list>

#include "core/model/case.h"
#include "core/model/finding.h"

/// Making steps other than those for packages, and reading what steps would do.
namespace triage {

/// The parts in turn, or nothing if one of them is empty: half a fix may leave things worse.
Steps whole(std::initializer_list<Steps> parts);

/// uv and pixi refuse to remove a dependency that an earlier step has removed.
Steps without_repeats(Steps steps);

/// For Debian and Ubuntu, Fedora and RHEL, and Windows.
SystemChange apt_install(const Case& c, Strings packages);
SystemChange dnf_install(const Case& c, Strings packages);
SystemChange winget_install(std::string id);

Fix unset_fix(const std::string& variable);

/// Whether the step exists on that system. Steps with root, sh or an LD_ variable are Linux's.
bool suits(const Step& step, Platform platform);

/// Null for a step that installs no Python or conda package.
const std::vector<PackageSpec>* installed_by(const Step& step);
std::vector<PackageSpec> installed_by(const Steps& steps);
bool removes_packages(const Step& step);
/// Null if no step updates the NVIDIA driver.
const SystemChange* driver_update_in(const Steps& steps);
/// The variables afterwards, if the steps do nothing else and their values are known. One that is unset is empty.
Values variables_after(const Steps& steps, Platform platform);

}  // namespace triage
