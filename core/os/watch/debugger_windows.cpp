#include "core/os/watch/debugger_windows.h"

#include <shellapi.h>
#include <winternl.h>

#include <array>
#include <bit>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/os/watch/stack_windows.h"

namespace triage::os {
namespace {

// Offsets in the 64-bit PEB and RTL_USER_PROCESS_PARAMETERS. A 32-bit process has these too, beside its own PEB.
namespace offset {
constexpr std::uintptr_t process_parameters = 0x20;
constexpr std::uintptr_t global_flag = 0xBC;
constexpr std::uintptr_t global_flag_of_32_bits = 0x68;
constexpr std::uintptr_t current_directory = 0x38;
constexpr std::uintptr_t command_line = 0x70;
constexpr std::uintptr_t environment = 0x80;
constexpr std::uintptr_t environment_size = 0x3F0;
}  // namespace offset

constexpr DWORD show_loader_snaps = 0x2;
constexpr DWORD breakpoint_of_32_bits = 0x4000001F;

template <class Value>
Value query(HANDLE process, PROCESSINFOCLASS what) {
    using Query = NTSTATUS(NTAPI*)(HANDLE, PROCESSINFOCLASS, void*, ULONG, ULONG*);
    static const auto call = reinterpret_cast<Query>(
        reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "NtQueryInformationProcess")));
    Value value{};
    call(process, what, &value, sizeof value, nullptr);
    return value;
}

std::string text_at(HANDLE process, std::uintptr_t address) {
    const auto text = value_at<UNICODE_STRING>(process, address);
    return utf16_to_utf8(bytes_at(process, reinterpret_cast<std::uintptr_t>(text.Buffer), text.Length));
}

std::uintptr_t peb_of(HANDLE process) {
    return reinterpret_cast<std::uintptr_t>(
        query<PROCESS_BASIC_INFORMATION>(process, ProcessBasicInformation).PebBaseAddress);
}

/// The flag is the process's own, so it needs no rights and ends with the process.
void set_loader_snaps(HANDLE process, bool on) {
    const auto narrow_peb = query<std::uintptr_t>(process, ProcessWow64Information);
    const std::uintptr_t address =
        narrow_peb != 0 ? narrow_peb + offset::global_flag_of_32_bits : peb_of(process) + offset::global_flag;
    const auto old = value_at<DWORD>(process, address);
    const DWORD flags = on ? old | show_loader_snaps : old & ~show_loader_snaps;
    WriteProcessMemory(process, reinterpret_cast<void*>(address), &flags, sizeof flags, nullptr);
}

/// Closes the handle, which a debugger is given to keep.
std::string path_of(HANDLE file) {
    const Handle owned(file);
    const std::string path = paths::with_slashes(
        filled_text([file](wchar_t* buffer, DWORD room) { return GetFinalPathNameByHandleW(file, buffer, room, 0); }));
    if (path.starts_with("//?/UNC/"))
        return "//" + path.substr(8);
    return path.starts_with("//?/") ? path.substr(4) : path;
}

ActivityWatch::Reading read_activity(int pid, bool /*ask_for_context*/) {
    constexpr std::uint64_t ticks_a_millisecond = 10'000;
    const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(pid)));
    std::array<FILETIME, 4> times{};
    IO_COUNTERS io{};
    GetProcessTimes(process.get(), &times[0], &times[1], &times[2], &times[3]);
    GetProcessIoCounters(process.get(), &io);
    return {
        std::chrono::milliseconds((std::bit_cast<std::uint64_t>(times[2]) + std::bit_cast<std::uint64_t>(times[3])) /
                                  ticks_a_millisecond),
        static_cast<std::int64_t>(io.ReadTransferCount + io.WriteTransferCount)};
}

CONTEXT context_of(HANDLE thread) {
    CONTEXT context{};
    context.ContextFlags = CONTEXT_FULL;
    GetThreadContext(thread, &context);
    return context;
}

void write_code(HANDLE process, std::uintptr_t address, char byte) {
    WriteProcessMemory(process, reinterpret_cast<void*>(address), &byte, 1, nullptr);
    FlushInstructionCache(process, reinterpret_cast<void*>(address), 1);
}

Strings words_of_command_line(const std::string& line) {
    int count = 0;
    wchar_t** wide = CommandLineToArgvW(widen(line).c_str(), &count);
    Strings found;
    for (int i = 0; wide != nullptr && i < count; ++i)
        found.push_back(narrow(wide[i]));
    LocalFree(wide);
    return found;
}

}  // namespace

Debugger::Debugger(TraceWriter& writer, DWORD command)
    : writer_(writer), command_(command), activity_(writer, {read_activity, waiting_threads}) {}

void send_ending(TraceWriter& writer, TraceKind kind, int process, DWORD code) {
    writer.send(kind, process, static_cast<int>(code),
                code >> 28 == 0xC || code >> 28 == 0x8 ? "0x" + upper(hex(code)) : "");
}

DWORD Debugger::follow(HANDLE stop) {
    DebugSetProcessKillOnExit(FALSE);
    while (!exit_code_) {
        if (DEBUG_EVENT event{}; WaitForDebugEvent(&event, 50) != 0) {
            const DWORD verdict = take(event);
            // It must not reach its test for a debugger before we have gone.
            const Handle held(to_let_go_ ? OpenThread(THREAD_SUSPEND_RESUME, FALSE, event.dwThreadId) : nullptr);
            if (held)
                SuspendThread(held.get());
            ContinueDebugEvent(event.dwProcessId, event.dwThreadId, verdict);
            if (to_let_go_)
                let_go(*std::exchange(to_let_go_, std::nullopt));
            if (held)
                ResumeThread(held.get());
        }
        const auto* gone = find_first(debuggees_, [](const auto& each) {
            return each.second.let_go && WaitForSingleObject(each.second.handle, 0) == WAIT_OBJECT_0;
        });
        if (DWORD code = 0; gone != nullptr && GetExitCodeProcess(gone->second.handle, &code) != 0)
            note_exit(gone->first, code);
        if (WaitForSingleObject(stop, 0) == WAIT_OBJECT_0) {
            activity_.note_stop(static_cast<int>(command_), true);
            for (const auto& [id, debuggee] : debuggees_)
                TerminateProcess(debuggee.handle, STATUS_CONTROL_C_EXIT);
        }
    }
    for (auto& [id, debuggee] : debuggees_) {
        // A launcher that has seen its child fail may end before we have.
        if (DWORD code = 0;
            debuggee.crash && GetExitCodeProcess(debuggee.handle, &code) != 0 && code != 0 && code != STILL_ACTIVE)
            writer_.send(TraceKind::crashed, debuggee.process, static_cast<int>(id), debuggee.crash->encoded());
        let_go(id);
        leftovers_.push_back(std::move(debuggee.let_go));
    }
    if (!saw_snaps_)
        writer_.send(TraceKind::unseen, 0, 0, "searches");
    return *exit_code_;
}

DWORD Debugger::take(const DEBUG_EVENT& event) {
    if (event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT)
        note_start(event.dwProcessId, event.u.CreateProcessInfo);
    Debuggee& debuggee = debuggees_[event.dwProcessId];
    switch (event.dwDebugEventCode) {
        case LOAD_DLL_DEBUG_EVENT:
            note_module(event.dwProcessId, debuggee, event.u.LoadDll);
            break;
        case UNLOAD_DLL_DEBUG_EVENT:
            debuggee.modules.erase(event.u.UnloadDll.lpBaseOfDll);
            break;
        case OUTPUT_DEBUG_STRING_EVENT:
            note_string(debuggee, event.u.DebugString);
            break;
        case EXIT_PROCESS_DEBUG_EVENT:
            note_exit(event.dwProcessId, event.u.ExitProcess.dwExitCode);
            break;
        case CREATE_THREAD_DEBUG_EVENT:
            debuggee.threads[event.dwThreadId] = event.u.CreateThread.hThread;
            break;
        case EXIT_THREAD_DEBUG_EVENT:
            debuggee.threads.erase(event.dwThreadId);
            break;
        case EXCEPTION_DEBUG_EVENT:
            return note_exception(event.dwProcessId, event.dwThreadId, event.u.Exception);
        default:
            break;
    }
    return DBG_CONTINUE;
}

void Debugger::note_start(DWORD id, const CREATE_PROCESS_DEBUG_INFO& info) {
    const auto maker =
        query<PROCESS_BASIC_INFORMATION>(info.hProcess, ProcessBasicInformation).InheritedFromUniqueProcessId;
    debuggees_[id] = {
        .handle = info.hProcess,
        .process = ++process_count_,
        .parent = debuggees_.contains(static_cast<DWORD>(maker)) ? debuggees_.at(static_cast<DWORD>(maker)).process : 0,
        .program = path_of(info.hFile)};
    debuggees_[id].threads[debuggees_[id].first_thread = GetThreadId(info.hThread)] = info.hThread;
    activity_.add(static_cast<int>(id), process_count_);
    set_loader_snaps(info.hProcess, true);
}

/// A new process's parameters hold offsets until its loader has started, so they are read once that has loaded a DLL.
void Debugger::describe(Debuggee& debuggee) {
    if (std::exchange(debuggee.described, true))
        return;
    HANDLE handle = debuggee.handle;
    const auto parameters = value_at<std::uintptr_t>(handle, peb_of(handle) + offset::process_parameters);
    const std::string variables =
        utf16_to_utf8(bytes_at(handle, value_at<std::uintptr_t>(handle, parameters + offset::environment),
                               value_at<std::size_t>(handle, parameters + offset::environment_size)));
    writer_.send(TraceKind::process, debuggee.process, debuggee.parent,
                 debuggee.program + '\0' +
                     paths::with_slashes(text_at(handle, parameters + offset::current_directory)) + '\0' +
                     std::string(before(variables, std::string_view("\0\0", 2))));
    const std::string line = text_at(handle, parameters + offset::command_line);
    writer_.send(TraceKind::arguments, debuggee.process, 0,
                 join(words_of_command_line(line), std::string_view("\0", 1)));
}

void Debugger::note_module(DWORD id, Debuggee& debuggee, const LOAD_DLL_DEBUG_INFO& info) {
    const std::string path = debuggee.modules[info.lpBaseOfDll] = path_of(info.hFile);
    // ntdll is the loader, and is there before it starts.
    if (path.empty() || lower(paths::name(path)) == "ntdll.dll")
        return;
    describe(debuggee);
    set_trap(debuggee, path, info.lpBaseOfDll);
    writer_.send(TraceKind::opened, debuggee.process, static_cast<int>(id), path);
}

/// Windows calls a program's own filter for unhandled exceptions only if it is not debugged, so it is let go as it gets
/// there. And the older C runtime's abort() raises nothing, but merely exits.
void Debugger::set_trap(Debuggee& debuggee, const std::string& path, void* base) {
    const std::string name = lower(paths::name(path));
    const bool has_filter = name == "kernelbase.dll";
    if ((!has_filter && name != "msvcrt.dll" && name != "ucrtbase.dll") ||
        query<std::uintptr_t>(debuggee.handle, ProcessWow64Information) != 0)
        return;
    const HMODULE own = LoadLibraryExW(widen(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
    const auto function =
        reinterpret_cast<std::uintptr_t>(GetProcAddress(own, has_filter ? "UnhandledExceptionFilter" : "abort"));
    const std::uintptr_t address =
        reinterpret_cast<std::uintptr_t>(base) + function - reinterpret_cast<std::uintptr_t>(own);
    // The same code shows that it is the same file.
    constexpr std::size_t compared = 8;
    const std::string code = bytes_at(debuggee.handle, address, compared);
    if (function == 0 || code != std::string_view(reinterpret_cast<const char*>(function), compared))
        return;
    debuggee.traps[address] = code.front();
    debuggee.last_filter = has_filter ? address : debuggee.last_filter;
    write_code(debuggee.handle, address, '\xCC');
}

DWORD Debugger::note_exception(DWORD id, DWORD thread, const EXCEPTION_DEBUG_INFO& info) {
    Debuggee& debuggee = debuggees_[id];
    const EXCEPTION_RECORD& record = info.ExceptionRecord;
    const DWORD code = record.ExceptionCode;
    if (const auto address = reinterpret_cast<std::uintptr_t>(record.ExceptionAddress);
        code == EXCEPTION_BREAKPOINT && debuggee.traps.contains(address)) {
        note_trap(id, thread, address);
        return DBG_CONTINUE;
    }
    // Windows raises these only because a debugger is there: the loader's one breakpoint, and a bad handle.
    if (code == EXCEPTION_INVALID_HANDLE ||
        ((code == EXCEPTION_BREAKPOINT || code == breakpoint_of_32_bits) && debuggee.greetings.insert(code).second))
        return DBG_CONTINUE;
    if (code == DBG_CONTROL_C || code == DBG_CONTROL_BREAK)
        activity_.note_stop(static_cast<int>(id), true);
    else if (info.dwFirstChance == 0 && !debuggee.crash)
        debuggee.crash =
            crash_snapshot(debuggee.handle, debuggee.threads[thread], record, context_of(debuggee.threads[thread]));
    return DBG_EXCEPTION_NOT_HANDLED;
}

void Debugger::note_trap(DWORD id, DWORD thread, std::uintptr_t address) {
    Debuggee& debuggee = debuggees_[id];
    HANDLE handle = debuggee.threads[thread];
    CONTEXT context = context_of(handle);
    context.Rip = address;
    SetThreadContext(handle, &context);
    // Its entry stays, as another thread may have met it meanwhile.
    write_code(debuggee.handle, address, debuggee.traps.at(address));
    EXCEPTION_RECORD record{.ExceptionCode = STATUS_FATAL_APP_EXIT};
    if (address == debuggee.last_filter) {
        const auto pointers = value_at<EXCEPTION_POINTERS>(debuggee.handle, context.Rcx);
        record =
            value_at<EXCEPTION_RECORD>(debuggee.handle, reinterpret_cast<std::uintptr_t>(pointers.ExceptionRecord));
        context = value_at<CONTEXT>(debuggee.handle, reinterpret_cast<std::uintptr_t>(pointers.ContextRecord));
        // Wine starts a program that lacks an import, and raises this at the call. Windows would have refused it.
        constexpr DWORD missing_import = 0x80000100;
        if (record.ExceptionCode != missing_import)
            to_let_go_ = id;
    }
    if (debuggee.crash)
        return;
    debuggee.crash = crash_snapshot(debuggee.handle, handle, record, context);
    debuggee.trapped_at = std::chrono::steady_clock::now();
    if (thread != debuggee.first_thread)
        debuggee.crash->facts["thread"] = std::to_string(thread);
}

void Debugger::let_go(DWORD id) {
    Debuggee& debuggee = debuggees_[id];
    if (debuggee.let_go)
        return;
    debuggee.let_go = Handle(OpenProcess(PROCESS_ALL_ACCESS, FALSE, id));
    for (const auto& [address, byte] : debuggee.traps)
        write_code(debuggee.handle, address, byte);
    set_loader_snaps(debuggee.handle, false);
    DebugActiveProcessStop(id);
    debuggee.handle = debuggee.let_go.get();
}

void Debugger::note_string(Debuggee& debuggee, const OUTPUT_DEBUG_STRING_INFO& info) {
    const std::string bytes =
        bytes_at(debuggee.handle, reinterpret_cast<std::uintptr_t>(info.lpDebugStringData), info.nDebugStringLength);
    saw_snaps_ = saw_snaps_ || contains(bytes, " - Ldr");
    if (debuggee.described && contains(bytes, " - Ldr") && contains(bytes, "ERROR"))
        writer_.send(TraceKind::loader_note, debuggee.process, 0, bytes);
}

void Debugger::note_exit(DWORD id, DWORD code) {
    Debuggee& debuggee = debuggees_[id];
    describe(debuggee);
    for (const auto& [base, path] : debuggee.modules)
        writer_.send(TraceKind::mapped, debuggee.process, 0, path);
    // A program's own filter, or the system's debugger, may end it with any code.
    constexpr auto time_to_report = std::chrono::seconds(10);
    if (debuggee.crash && (code != 0 || std::chrono::steady_clock::now() - debuggee.trapped_at < time_to_report))
        writer_.send(TraceKind::crashed, debuggee.process, static_cast<int>(id), debuggee.crash->encoded());
    else if (debuggee.let_go)
        writer_.send(TraceKind::unseen, debuggee.process, 0, "own-filter");
    activity_.remove(static_cast<int>(id));
    send_ending(writer_, TraceKind::ended, debuggee.process, code);
    if (id == command_)
        exit_code_ = code;
    debuggees_.erase(id);
}

}  // namespace triage::os
