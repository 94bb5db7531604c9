#pragma once

#include <sys/types.h>

#include <array>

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
/// Where these functions lie in it. Zeros unless its C library is the same as ours.
std::array<std::uint64_t, 3> libc_addresses(pid_t pid, const std::array<const char*, 3>& functions);
/// What its descriptors lead to, by their numbers.
std::map<int, std::string> descriptors_of(pid_t pid);
/// NVIDIA's driver maps this device once a process has a context.
bool has_gpu_context(pid_t pid);
/// The facts of a `limits` event.
Values limits_of(pid_t pid);

/// Where tracing is forbidden: looks at the command and its descendants now and then, until its parent ends.
void poll_processes(TraceWriter& writer, pid_t command, pid_t leader);

}  // namespace triage::os
