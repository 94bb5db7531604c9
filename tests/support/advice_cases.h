#pragma once

#include "core/model/facts.h"

namespace triage::test {

/// Facts that raise one kind of finding, wherever they are met.
struct AdviceCase {
    std::string kind;
    std::string log;  ///< Empty if they come from no log.
    Facts facts;
};

/// Each of kind_cases(), and the first example of each signature.
std::vector<AdviceCase> advice_cases();

/// A GPU, with a driver's version and the CUDA that it supports.
Target gpu_with(const std::string& name, int sm, const std::string& driver, Platform platform);

}  // namespace triage::test
