#include "core/os/watch/tracee_posix.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include <cerrno>
#include <climits>
#include <cstddef>

#include "core/base/paths.h"
#include "core/os/files.h"

namespace triage::os {

#if defined(__x86_64__)

namespace {

constexpr std::uint64_t syscall_instruction_size = 2;
constexpr std::uint64_t code_segment_of_64_bits = 0x33;

std::string text_at(pid_t thread, std::uint64_t address) {
    std::string text;
    // Whole aligned words never reach into a page that may not be there.
    const std::size_t lead = address % sizeof(long);
    for (address -= lead; text.find('\0', lead) == std::string::npos; address += sizeof(long)) {
        errno = 0;
        const long word = ::ptrace(PTRACE_PEEKDATA, thread, address, nullptr);
        if (errno != 0 || text.size() > PATH_MAX)
            return {};
        text.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    return text.substr(lead, text.find('\0', lead) - lead);
}

std::optional<user_regs_struct> registers_of(pid_t thread) {
    user_regs_struct registers{};
    if (::ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0 || registers.cs != code_segment_of_64_bits)
        return std::nullopt;
    return registers;
}

std::optional<FileCall> file_call(pid_t thread, const user_regs_struct& registers, std::uint64_t number,
                                  std::uint64_t instruction) {
    if (number != SYS_open && number != SYS_openat && number != SYS_execve)
        return std::nullopt;
    std::string path = text_at(thread, number == SYS_openat ? registers.rsi : registers.rdi);
    if (!path.starts_with('/'))
        path = paths::join(link_target("/proc/" + std::to_string(thread) + "/cwd").value_or(""), path);
    return FileCall{number == SYS_execve, instruction, path};
}

}  // namespace

std::optional<FileCall> entered_call(pid_t thread) {
    const auto registers = registers_of(thread);
    // On the way in, the kernel has set the result to "no such call".
    if (!registers || registers->rax != static_cast<std::uint64_t>(-ENOSYS))
        return std::nullopt;
    return file_call(thread, *registers, registers->orig_rax, registers->rip - syscall_instruction_size);
}

std::optional<FileCall> call_at_breakpoint(pid_t thread) {
    const auto registers = registers_of(thread);
    return registers ? file_call(thread, *registers, registers->rax, registers->rip) : std::nullopt;
}

bool set_breakpoint(pid_t thread, std::uint64_t instruction) {
    const auto set = [thread](std::size_t debug_register, std::uint64_t value) {
        return ::ptrace(PTRACE_POKEUSER, thread, offsetof(user, u_debugreg) + debug_register * sizeof value, value) ==
               0;
    };
    // DR0 holds the address, and the lowest bit of DR7 makes executing it a trap.
    return instruction == 0 ? set(7, 0) : set(0, instruction) && set(7, 1);
}

#else

std::optional<FileCall> entered_call(pid_t /*thread*/) {
    return std::nullopt;
}

std::optional<FileCall> call_at_breakpoint(pid_t /*thread*/) {
    return std::nullopt;
}

bool set_breakpoint(pid_t /*thread*/, std::uint64_t /*instruction*/) {
    return false;
}

#endif

}  // namespace triage::os
