#include "core/rules/ruling.h"

#include "core/base/containers.h"

namespace triage {

bool Ruling::found_fault() const {
    return any_of(claims,
                  [](const Claim& claim) { return claim.finding.severity != Severity::info && !claim.is_from_log(); });
}

Check& Ruling::report(CheckKey key, bool failed, std::string_view skipped_because, Values values) {
    Check check{{"check." + name_of(key), std::move(values)}};
    if (failed)
        check.state = CheckState::failed;
    else if (!skipped_because.empty())
        check = {check.subject, CheckState::skipped, {std::string(skipped_because)}};
    return checks.emplace_back(KeyedCheck{key, std::move(check)}).check;
}

}  // namespace triage
