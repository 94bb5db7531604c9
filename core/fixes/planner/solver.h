#pragma once

#include <optional>
#include <vector>

#include "core/knowledge/builds.h"

namespace triage {

/// Where packages are to run. What is left empty sets no limit.
struct Setting {
    std::vector<Target> targets;
    Version python;
    Platform platform = Platform::gnu_linux;
    bool pypi_only = false;
    bool one_cuda = true;  ///< pip itself would mix majors.
};

/// A family, and which of its builds will do.
struct BuildConstraint {
    const Family* family = nullptr;
    std::string specifier;
    Version cuda;           ///< A major alone leaves the minor open.
    std::string installed;  ///< With it, the smallest change is wanted, and not the newest release.
    std::optional<std::string> index;

    bool allows(const Build& build) const;
};

bool needs_torch(const Family& family);

/// Null `family` for a package that the tables do not know. A CUDA major in its name or extras binds.
BuildConstraint constraint_for(const Requirement& requirement);

/// What keeps a build from a setting, from the hardest to change to the easiest.
enum class Misfit { system, gpu, compiler, python, driver, index, none };

Misfit misfit_of(const Build& build, const Setting& setting);
/// The cuDNN that an installer would put under it, left to itself. Null if that is not known.
const Build* default_cudnn(const Build& build, const Setting& setting);

/// One build for each constraint, in their order; then torch if they need it, and a cuDNN if one has to be pinned.
using Selection = std::vector<const Build*>;

/// The best set, in which an earlier constraint counts for more than all later ones. Empty if none fits.
Selection solve(std::vector<BuildConstraint> constraints, const Setting& setting);

}  // namespace triage
