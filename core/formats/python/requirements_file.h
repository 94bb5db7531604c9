#pragma once

#include <utility>
#include <vector>

#include "core/base/requirement.h"

/// pip's requirements files. It joins a line that ends in a backslash to the next, cuts comments at a # that follows
/// white space, and then fills in ${VARIABLES}. What stands before the first word that starts with a dash is a
/// requirement, a path or a URL. The rest is split as sh would, and read as options.
namespace triage {

struct RequirementLine {
    int number = 0;
    std::string text;  ///< Without its comment, and with its variables as they were written.
    bool understood = true;
    /// A wheel's name and version are those in its file name. Any other path or URL may have only `url`.
    Requirement requirement;
    /// By their long names. pip heeds none that follows a requirement.
    std::vector<std::pair<std::string, std::string>> options;
};

std::vector<RequirementLine> parse_requirements_file(std::string_view text, const Values& environment);

/// The parts of name-version[-build]-python-abi-platform.whl at the end of a path or URL. Empty for any other file.
Strings wheel_name_parts(std::string_view url);

}  // namespace triage
