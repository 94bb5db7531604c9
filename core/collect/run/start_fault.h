#pragma once

#include <optional>

#include "core/base/failure.h"

namespace triage {

/// The kernel says "No such file or directory" of a program that is there, when what is missing is the interpreter
/// after its "#!", or its loader. It ends that line at a line feed, so a carriage return becomes part of the name.
/// Returns the failure that says so, if that is the case with the command's program.
std::optional<Failure> missing_interpreter(const std::string& command, const std::string& folder);

}  // namespace triage
