#pragma once

#include <optional>

#include "core/knowledge/builds.h"
#include "core/model/plan.h"

namespace triage {

/// Where a list of pins gets its packages, and whether the tables know the builds there. PyTorch has an index for each
/// CUDA, whose builds have a local version such as +cu118. Any index that is not seen to be such is taken for a mirror
/// of PyPI.
class PinSources {
public:
    explicit PinSources(PackageRequest& requested) : requested_(requested) {}

    void add_option(const std::string& name, const std::string& value, const OpenLine& line);
    /// The option that offers builds of this family which the tables do not have. Null if there is none.
    const OpenLine* obscuring(const Family& family) const;
    /// The pin in the tables' terms; nothing if they cannot tell which build it is.
    std::optional<Requirement> known_build(Requirement pin) const;

private:
    PackageRequest& requested_;
    std::optional<OpenLine> hides_all_;
    std::optional<OpenLine> hides_torch_;
};

}  // namespace triage
