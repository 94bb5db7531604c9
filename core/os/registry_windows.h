#pragma once

#include "core/base/failure.h"
#include "core/base/text.h"

namespace triage::os {

/// Of a key under HKEY_LOCAL_MACHINE. Numbers come as text, and lists joined by newlines.
Values registry_values(const std::string& key);
Strings registry_subkeys(const std::string& key);

}  // namespace triage::os
