#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

/// Looking into a thread that ptrace has stopped. These know x86-64 alone, and elsewhere see nothing.
namespace triage::os {

/// A system call that names a file, about to be made.
struct FileCall {
    bool is_exec = false;  ///< Otherwise it opens.
    std::uint64_t instruction = 0;
    std::string path;  ///< Made absolute.
};

/// At a system-call stop, and at a breakpoint. Nothing for any other call, or on the way out of one.
std::optional<FileCall> entered_call(pid_t thread);
std::optional<FileCall> call_at_breakpoint(pid_t thread, std::uint64_t libc_exec);

/// Breakpoints in the processor's debug registers, which leave the code as it is. Zero stands for none.
bool set_breakpoints(pid_t thread, std::uint64_t loader_open, std::uint64_t libc_exec);

/// At the stop after an exec: has the thread, once it goes on, exec `path` with the same arguments and variables. The
/// few bytes that this writes go with the image that is replaced.
bool exec_again(pid_t thread, const std::string& path);

}  // namespace triage::os
