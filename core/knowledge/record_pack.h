#pragma once

#include <string>
#include <string_view>

#include "core/knowledge/records.h"

// The packed form is private to one build, which both writes and reads it. So it has no version, and is trusted.

namespace triage {

std::string pack_records(const Records& records);
Records unpack_records(std::string_view bytes);

}  // namespace triage
