#pragma once

#include "core/base/text.h"

namespace triage::os {

/// One line that a program's C runtime splits into these words again. A batch file's words are safe from cmd too.
std::wstring windows_command_line(const Strings& words);

/// As cmd finds it: in the current folder, then on PATH, with the extensions of PATHEXT. Unchanged if it is not found.
std::string find_program(const std::string& name);

}  // namespace triage::os
