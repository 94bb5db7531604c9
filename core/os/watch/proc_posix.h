#pragma once

#include <sys/types.h>

#include "core/os/watch/channel.h"

/// What /proc tells of a process.
namespace triage::os {

std::string proc_text(pid_t pid, const char* name);
/// A line of its status file.
std::string proc_status(pid_t pid, const std::string& field);
/// By job control.
bool is_stopped(pid_t pid);

/// Those of this process.
std::vector<int> open_descriptors();

/// Sends the program, folder, variables and arguments that a process has now.
void send_description(TraceWriter& writer, pid_t pid, int process, int parent);
/// The files that it has mapped as code.
Strings mapped_code(pid_t pid);
/// Zero unless its C library is the same as ours.
std::uint64_t address_of_execve(pid_t pid);

/// Where tracing is forbidden: looks at the command and its descendants now and then, until its parent ends.
void poll_processes(TraceWriter& writer, pid_t command, pid_t leader);

}  // namespace triage::os
