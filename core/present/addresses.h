#pragma once

#include <string>

namespace triage {

/// Masks e-mail, IP and hardware addresses, serial numbers and UUIDs. Four dotted numbers that are a version stay.
std::string mask_addresses(std::string text, bool is_free_text);

}  // namespace triage
