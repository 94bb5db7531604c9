#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/failure.h"
#include "core/base/text.h"

/// Python's package names, versions (PEP 440) and requirements (PEP 508).
namespace triage {

/// As pip compares them: lower case, with dashes.
std::string canonical_package_name(std::string_view name);

/// 2.0rc1 comes before 2.0 and 2.0.post1 after it. The local part of 2.0+cu118 plays no part in the order.
std::strong_ordering compare_package_versions(std::string_view a, std::string_view b);

/// "cuda-toolkit[cublas]>=12.1,<13; sys_platform == 'linux'".
struct Requirement {
    std::string name;  ///< Canonical. Empty if the text is no requirement.
    Strings extras;
    std::string specifier;  ///< ">=12.1,<13", without spaces.
    std::string marker;
    std::string url;  ///< Of "name @ URL", which has no specifier.

    bool allows(std::string_view version) const;
    /// The version after "==", unless that has a wildcard.
    std::string pin() const;
    /// The highest version that the specifier names as a lower bound.
    std::string floor() const;
    /// Whether no version at all can meet the specifier, as with ">=2.4,<2".
    bool contradicts_itself() const;
    /// Whether the marker holds for these variables; nothing if that depends on one that is not given.
    std::optional<bool> marker_holds(const Values& variables) const;
    bool applies(const Values& variables) const { return marker_holds(variables) == true; }
    /// The optional feature that the marker ties it to.
    std::string extra() const;
    /// Without the marker, as an installer takes it.
    std::string text() const;
};

Requirement parse_requirement(std::string_view text);

/// What markers see under CPython. `python` is a release such as "3.11", whose latest patch is assumed, and `machine`
/// is "x86-64" or "arm64".
Values marker_variables(bool windows, std::string_view machine, const std::string& python);

}  // namespace triage
