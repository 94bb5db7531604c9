#pragma once

#include <string>
#include <vector>

#include "core/base/text.h"

namespace triage::test {

struct LogCase {
    std::string name;
    std::string text;
    Strings causes;  ///< Any of these ids is right; "none" is a log without an error finding.
    Strings values;  ///< NAME=VALUE, of the first finding.
};

/// The rebuilt bug reports of data/logs, and the short logs of data/log_cases.tsv.
std::vector<LogCase> log_cases();

}  // namespace triage::test
