#pragma once

#include <cstdint>
#include <functional>

#include "core/base/call_stack.h"
#include "core/base/text.h"

namespace triage::os {

/// Gives as many bytes of another process as are there.
using ReadMemory = std::function<std::string(std::uint64_t address, std::size_t size)>;

/// 11 for a process whose modules hold python3.11, libpython3.11.so or python311.dll. Zero if none does.
int python_minor_in(const Strings& modules);

/// The Python calls of a thread of a 64-bit CPython, read from outside as py-spy does. Empty for a release whose
/// layout is not known. `identity` is what `threading.get_ident()` gives in that thread, or zero if not known.
std::vector<PythonFrame> read_python_stack(const ReadMemory& read, int minor, std::uint64_t stack_pointer,
                                           std::uint64_t identity);

}  // namespace triage::os
