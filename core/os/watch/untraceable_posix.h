#pragma once

#include <string>

/// Programs that cannot work while they are traced, and so are let go.
namespace triage::os {

/// The kernel grants a traced program no privileges.
bool gains_privileges(const std::string& program);
/// A process can have one tracer only.
bool traces_others(const std::string& program);
/// LeakSanitizer, which is part of AddressSanitizer, traces its own process at the end. It is either linked into a
/// program or a library of its own.
bool checks_for_leaks(const std::string& program);
bool is_leak_checker(const std::string& library);

}  // namespace triage::os
