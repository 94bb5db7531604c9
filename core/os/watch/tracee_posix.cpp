#include "core/os/watch/tracee_posix.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstring>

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

bool write_at(pid_t thread, std::uint64_t address, std::string_view bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += sizeof(long)) {
        long word = 0;
        std::memcpy(&word, bytes.data() + done, std::min(sizeof word, bytes.size() - done));
        if (::ptrace(PTRACE_POKEDATA, thread, address + done, word) != 0)
            return false;
    }
    return true;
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

std::optional<FileCall> call_at_breakpoint(pid_t thread, std::uint64_t libc_exec) {
    const auto registers = registers_of(thread);
    if (!registers)
        return std::nullopt;
    // A function takes its first argument in the same register as a system call.
    return file_call(thread, *registers, registers->rip == libc_exec ? SYS_execve : registers->rax, registers->rip);
}

bool set_breakpoints(pid_t thread, std::uint64_t loader_open, std::uint64_t libc_exec) {
    const auto set = [thread](std::size_t debug_register, std::uint64_t value) {
        return ::ptrace(PTRACE_POKEUSER, thread, offsetof(user, u_debugreg) + debug_register * sizeof value, value) ==
               0;
    };
    // DR0 and DR1 hold the addresses, and bits 0 and 2 of DR7 make executing them a trap.
    if (loader_open == 0)
        return set(7, 0);
    return set(0, loader_open) && set(7, libc_exec != 0 && set(1, libc_exec) ? 0b101 : 0b1);
}

bool exec_again(pid_t thread, const std::string& path) {
    // mov eax, SYS_execve; syscall; hlt
    constexpr std::string_view code("\xb8\x3b\0\0\0\x0f\x05\xf4", 8);
    auto registers = registers_of(thread);
    if (!registers)
        return false;
    // A new program's stack holds argc, the arguments, a null, and the variables.
    const auto count = static_cast<std::uint64_t>(::ptrace(PTRACE_PEEKDATA, thread, registers->rsp, nullptr));
    registers->rsi = registers->rsp + sizeof(long);
    registers->rdx = registers->rsi + (count + 1) * sizeof(long);
    registers->rdi = registers->rsp - path.size() - 2 * sizeof(long);
    return write_at(thread, registers->rdi, path + '\0') && write_at(thread, registers->rip, code) &&
           ::ptrace(PTRACE_SETREGS, thread, nullptr, &*registers) == 0;
}

#else

bool exec_again(pid_t /*thread*/, const std::string& /*path*/) {
    return false;
}

std::optional<FileCall> entered_call(pid_t /*thread*/) {
    return std::nullopt;
}

std::optional<FileCall> call_at_breakpoint(pid_t /*thread*/, std::uint64_t /*libc_exec*/) {
    return std::nullopt;
}

bool set_breakpoints(pid_t /*thread*/, std::uint64_t /*loader_open*/, std::uint64_t /*libc_exec*/) {
    return false;
}

#endif

}  // namespace triage::os
