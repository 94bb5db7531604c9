#include "tests/support/advice_cases.h"

#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/knowledge.h"
#include "tests/support/kind_cases.h"

namespace triage::test {

std::vector<AdviceCase> advice_cases() {
    std::vector<AdviceCase> cases;
    for (KindCase& each : kind_cases())
        cases.push_back({std::string(each.kind.name()), "", std::move(each.facts)});
    for (const LogPattern& pattern : records().patterns) {
        if (pattern.role != PatternRole::signature)
            continue;
        const std::string example(pattern.wordings.front().example);
        cases.push_back({pattern.name, example, logging(example)});
    }
    return cases;
}

Target gpu_with(const std::string& name, int sm, const std::string& driver, Platform platform) {
    return {name, sm, driver, cuda_of_driver(Version(driver)).text(), platform};
}

}  // namespace triage::test
