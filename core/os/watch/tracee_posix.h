#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

/// Looking into a thread that ptrace has stopped. Its memory is only read. These know x86-64 alone, and elsewhere
/// see nothing.
namespace triage::os {

/// A system call that names a file, about to be made.
struct FileCall {
    bool is_exec = false;  ///< Otherwise it opens.
    std::uint64_t instruction = 0;
    std::string path;  ///< Made absolute.
};

/// At a system-call stop, and at our breakpoint. Nothing for any other call, or on the way out of one.
std::optional<FileCall> entered_call(pid_t thread);
std::optional<FileCall> call_at_breakpoint(pid_t thread);

/// A breakpoint in the processor's debug registers, which leaves the code as it is. Zero removes it.
bool set_breakpoint(pid_t thread, std::uint64_t instruction);

}  // namespace triage::os
