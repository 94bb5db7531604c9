#include "core/os/watch/tracer_posix.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "core/base/containers.h"
#include "core/os/files.h"
#include "core/os/signals_posix.h"
#include "core/os/watch/proc_posix.h"
#include "core/os/watch/untraceable_posix.h"

namespace triage::os {
namespace {

/// A setuid program is best let go before its exec: one that may not be read cannot be looked into afterwards. Nearly
/// every exec follows soon after a fork or another exec, so system calls are watched for this many stops after those: a
/// few milliseconds. A breakpoint in the C library takes over then.
constexpr int stops_after_start = 1000;

// glibc 2.17's headers lack some of these.
constexpr auto seize = static_cast<__ptrace_request>(0x4206);
constexpr auto interrupt = static_cast<__ptrace_request>(0x4207);
constexpr auto listen = static_cast<__ptrace_request>(0x4208);
constexpr int event_stop = 128;
constexpr int hardware_breakpoint = 4;
constexpr int system_call_stop = SIGTRAP | 0x80;

bool is_our_breakpoint(pid_t id) {
    siginfo_t info{};
    return ::ptrace(PTRACE_GETSIGINFO, id, nullptr, &info) == 0 && info.si_code == hardware_breakpoint;
}

bool has_trap_pending(pid_t id) {
    return (std::strtoull(proc_status(id, "SigPnd").c_str(), nullptr, 16) >> (SIGTRAP - 1) & 1) != 0;
}

}  // namespace

void send_ending(TraceWriter& writer, TraceKind kind, int process, int status) {
    // As shells count it.
    constexpr int killed_base = 128;
    if (WIFSIGNALED(status))
        writer.send(kind, process, killed_base + WTERMSIG(status), signal_name(WTERMSIG(status)));
    else
        writer.send(kind, process, WEXITSTATUS(status), "");
}

bool Tracer::attach() {
    constexpr long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACEFORK |
                             PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    if (::ptrace(seize, command_, nullptr, options) != 0)
        return false;
    threads_[command_] = {.stops_left = stops_after_start};
    // System calls can be watched only from a stop on.
    ::ptrace(interrupt, command_, nullptr, nullptr);
    return true;
}

void Tracer::follow(pid_t leader) {
    int status = 0;
    for (pid_t id = 0; (id = ::waitpid(-1, &status, __WALL)) != leader && (id > 0 || errno == EINTR);) {
        if (id > 0)
            take(id, status);
    }
}

void Tracer::leave() {
    leaving_ = true;
    for (const auto& [id, thread] : threads_)
        ::ptrace(interrupt, id, nullptr, nullptr);
    int status = 0;
    for (pid_t id = 0; (id = ::waitpid(-1, &status, __WALL)) > 0;)
        take(id, status);
}

/// A new thread or fork may stop before its maker reports it, so it is introduced by what /proc says.
Tracer::Thread& Tracer::thread_of(pid_t id) {
    if (const auto known = threads_.find(id); known != threads_.end())
        return known->second;
    const pid_t group = to_int(proc_status(id, "Tgid"));
    const Thread maker = value_of(threads_, group != id ? group : to_int(proc_status(id, "PPid")));
    const std::uint64_t libc_exec = maker.libc_exec != 0 || group == id ? maker.libc_exec : address_of_execve(id);
    return threads_[id] = {.process = maker.process,
                           .loader_open = maker.loader_open,
                           .libc_exec = libc_exec,
                           .has_breakpoint = maker.has_breakpoint && set_breakpoints(id, maker.loader_open, libc_exec),
                           .stops_left = group != id ? 0 : stops_after_start};
}

void Tracer::take(pid_t id, int status) {
    if (!WIFSTOPPED(status)) {
        if (const Thread thread = value_of(threads_, id); thread.is_first)
            send_ending(writer_, TraceKind::ended, thread.process, status);
        threads_.erase(id);
        return;
    }
    Thread& thread = thread_of(id);
    const int signal = WSTOPSIG(status);
    const int event = status >> 16;
    bool stays = true;
    int delivered = 0;
    if (signal == system_call_stop) {
        stays = note_call(id, thread);
    } else if (event == PTRACE_EVENT_EXEC) {
        stays = note_exec(id, thread);
    } else if (event == PTRACE_EVENT_EXIT) {
        for (const std::string& path : thread.is_first ? mapped_code(id) : Strings())
            writer_.send(TraceKind::mapped, thread.process, 0, path);
    } else if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK) {
        thread.stops_left = thread.is_first ? stops_after_start : 0;
    } else if (event == event_stop && signal != SIGTRAP && !leaving_) {
        // Job control has stopped it, and so it stays until it is continued.
        ::ptrace(listen, id, nullptr, nullptr);
        return;
    } else if (event == 0 && signal == SIGTRAP && thread.has_breakpoint && is_our_breakpoint(id)) {
        const auto call = call_at_breakpoint(id, thread.libc_exec);
        stays = !call || (call->is_exec ? note_coming_exec(thread, call->path) : note_open(thread, call->path));
    } else if (event == 0) {
        delivered = signal;
    }
    // A trap that our breakpoint has already raised would kill it once we are gone.
    if (!stays || (leaving_ && !(event == event_stop && has_trap_pending(id))))
        release(id, delivered);
    else
        resume(id, thread, delivered);
}

bool Tracer::note_exec(pid_t id, Thread& thread) {
    // Another thread that calls exec takes over the first one's id.
    if (unsigned long former = 0;
        ::ptrace(PTRACE_GETEVENTMSG, id, nullptr, &former) == 0 && static_cast<pid_t>(former) != id)
        threads_.erase(static_cast<pid_t>(former));
    const int parent = thread.process;
    // The kernel has mapped the program and its loader, and nothing else.
    const Strings mapped = mapped_code(id);
    const bool musl =
        any_of(mapped, [](const std::string& path) { return contains(path, "musl"); }) && mapped.size() > 1;
    thread = {.process = ++process_count_,
              .is_first = true,
              .awaits_loader = mapped.size() > 1 && !musl,
              .stops_left = stops_after_start};
    send_description(writer_, id, thread.process, parent);
    const std::string program = "/proc/" + std::to_string(id) + "/exe";
    const std::string path = link_target(program).value_or("");
    // Its exec was not seen coming, so the kernel has withheld its privileges. It has not run yet, and can start anew.
    if (gains_privileges(program)) {
        const bool anew = status("/proc/" + std::to_string(id) + "/root" + path).identity == status(program).identity &&
                          exec_again(id, path);
        writer_.send(TraceKind::unseen, thread.process, 0, anew ? "privileged" : "lost-privileges");
        return false;
    }
    if (traces_others(path) || checks_for_leaks(program)) {
        writer_.send(TraceKind::unseen, thread.process, 0, "debugger");
        return false;
    }
    // musl's loader shares its way to the kernel with every read and write of the program.
    if (!thread.awaits_loader)
        writer_.send(TraceKind::unseen, thread.process, 0, musl ? "musl" : path.empty() ? "unreadable" : "static");
    return true;
}

bool Tracer::note_call(pid_t id, Thread& thread) {
    if (--thread.stops_left == 0 && thread.awaits_loader)
        writer_.send(TraceKind::unseen, thread.process, 0, "searches");
    if (thread.stops_left == 0 && thread.has_breakpoint && thread.libc_exec == 0) {
        thread.libc_exec = address_of_execve(id);
        set_breakpoints(id, thread.loader_open, thread.libc_exec);
    }
    const auto call = entered_call(id);
    if (!call)
        return true;
    if (call->is_exec)
        return note_coming_exec(thread, call->path);
    const bool trapped_before = thread.has_breakpoint;
    if (std::exchange(thread.awaits_loader, false)) {
        thread.loader_open = call->instruction;
        thread.has_breakpoint = set_breakpoints(id, call->instruction, 0);
        if (!thread.has_breakpoint)
            writer_.send(TraceKind::unseen, thread.process, 0, "searches");
    }
    return trapped_before || call->instruction != thread.loader_open || note_open(thread, call->path);
}

bool Tracer::note_coming_exec(const Thread& thread, const std::string& path) {
    if (!gains_privileges(path))
        return true;
    writer_.send(TraceKind::process, ++process_count_, thread.process, path);
    writer_.send(TraceKind::unseen, process_count_, 0, "privileged");
    return false;
}

bool Tracer::note_open(const Thread& thread, const std::string& path) {
    const bool exists = ::access(path.c_str(), F_OK) == 0;
    writer_.send(exists ? TraceKind::opened : TraceKind::missed, thread.process, 0, path);
    if (!exists || !is_leak_checker(path))
        return true;
    writer_.send(TraceKind::unseen, thread.process, 0, "debugger");
    return false;
}

void Tracer::resume(pid_t id, const Thread& thread, int signal) {
    ::ptrace(thread.stops_left > 0 && !leaving_ ? PTRACE_SYSCALL : PTRACE_CONT, id, nullptr, static_cast<long>(signal));
}

void Tracer::release(pid_t id, int signal) {
    if (threads_.at(id).has_breakpoint)
        set_breakpoints(id, 0, 0);
    ::ptrace(PTRACE_DETACH, id, nullptr, static_cast<long>(signal));
    threads_.erase(id);
}

}  // namespace triage::os
