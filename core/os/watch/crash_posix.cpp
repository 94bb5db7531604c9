#include "core/os/watch/crash_posix.h"

#include <sys/ptrace.h>

#include "core/base/containers.h"
#include "core/os/signals_posix.h"
#include "core/os/watch/proc_posix.h"
#include "core/os/watch/tracee_posix.h"

namespace triage::os {
namespace {

bool is_in_mask(pid_t thread, const char* field, int signal) {
    return (std::strtoull(proc_status(thread, field).c_str(), nullptr, 16) >> (signal - 1) & 1) != 0;
}

/// As Crash::Cause names it. `file` is what is mapped at the address.
std::string cause_of(const siginfo_t& info, const Registers& registers, const std::string& file) {
    constexpr std::uint64_t first_page_in_use = 1 << 16;
    constexpr std::uint64_t largest_frame = 1 << 16;
    const auto address = reinterpret_cast<std::uintptr_t>(info.si_addr);
    if (info.si_signo == SIGABRT || info.si_code <= 0)
        return info.si_signo == SIGABRT ? "abort" : "unknown";
    switch (info.si_signo) {
        case SIGILL:
            return "instruction";
        case SIGFPE:
            return "arithmetic";
        case SIGBUS:
            return file.starts_with("/dev/shm/") ? "shared-memory" : file.starts_with('/') ? "mapped-file" : "address";
        case SIGSEGV:
            // The kernel tells no address for one that is not even canonical.
            if (info.si_code != SI_KERNEL && address < first_page_in_use)
                return "null-pointer";
            return address + largest_frame - registers.sp() < 2 * largest_frame ? "stack" : "address";
        default:
            return "trap";
    }
}

}  // namespace

std::optional<Snapshot> CrashWatch::take_signal(pid_t thread, pid_t process, int signal) {
    constexpr std::size_t most_remembered = 4;
    Fault fault;
    if (!has(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS}, signal) ||
        ::ptrace(PTRACE_GETSIGINFO, thread, nullptr, &fault.info) != 0)
        return std::nullopt;
    // Inside a PID namespace, a process knows itself by the last of its ids.
    const Strings ids =
        fault.info.si_code <= 0
            ? words(proc_status(thread, "NSpid").empty() ? std::to_string(process) : proc_status(process, "NSpid"))
            : Strings();
    if (fault.info.si_code <= 0 &&
        (ids.empty() || fault.info.si_pid != to_int(ids.back()) || is_in_mask(thread, "SigIgn", signal)))
        return std::nullopt;
    fault.registers = stopped_registers(thread).value_or(Registers());
    if (is_in_mask(thread, "SigCgt", signal)) {
        if (handled_.size() == most_remembered)
            handled_.erase(handled_.begin());
        handled_.push_back(fault);
        return std::nullopt;
    }
    StackReader reader(thread);
    const Fault* first = unsurvived(reader, thread, fault.registers);
    return describe(reader, thread, first != nullptr ? *first : fault);
}

std::optional<Snapshot> CrashWatch::take_exit(pid_t thread) const {
    const auto now = handled_.empty() ? std::nullopt : stopped_registers(thread);
    if (!now)
        return std::nullopt;
    StackReader reader(thread);
    const Fault* fault = unsurvived(reader, thread, *now);
    return fault != nullptr ? std::optional(describe(reader, thread, *fault)) : std::nullopt;
}

const CrashWatch::Fault* CrashWatch::unsurvived(StackReader& reader, pid_t thread, const Registers& now) const {
    const auto places = handled_.empty() ? std::vector<std::uint64_t>() : reader.interrupted_at(thread, now);
    const auto is_open = [&](const Fault& fault) {
        return has(places, fault.registers.ip()) ||
               (fault.registers.ip() == now.ip() && fault.registers.sp() == now.sp());
    };
    const Fault* first = find_first(handled_, is_open);
    // The same instruction may have faulted before, and been got over.
    for (const Fault& fault : handled_)
        first = first != nullptr && fault.registers.ip() == first->registers.ip() &&
                        fault.info.si_signo == first->info.si_signo && fault.info.si_code == first->info.si_code &&
                        fault.info.si_code > 0
                    ? &fault
                    : first;
    return first;
}

Snapshot CrashWatch::describe(StackReader& reader, pid_t thread, const Fault& fault) {
    constexpr std::size_t longest_instruction = 15;
    const Mapping* mapping =
        fault.info.si_code > 0 ? reader.mapping_at(reinterpret_cast<std::uintptr_t>(fault.info.si_addr)) : nullptr;
    const std::string file = mapping != nullptr ? mapping->path : "";
    Snapshot snapshot{{{"signal", signal_name(fault.info.si_signo)},
                       {"cause", cause_of(fault.info, fault.registers, file)},
                       {"file", file}},
                      reader.calls(thread, fault.registers)};
    for (const char byte : read_memory(thread, fault.registers.ip(), longest_instruction))
        snapshot.facts["instruction"] += hex(static_cast<unsigned char>(byte), 2);
    return snapshot;
}

}  // namespace triage::os
