#include "core/os/watch/debugger_windows.h"

#include <winternl.h>

#include "core/base/containers.h"
#include "core/base/paths.h"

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

std::string bytes_at(HANDLE process, std::uintptr_t address, std::size_t size) {
    std::string bytes(std::min<std::size_t>(size, 1U << 20), '\0');
    SIZE_T got = 0;
    ReadProcessMemory(process, reinterpret_cast<void*>(address), bytes.data(), bytes.size(), &got);
    bytes.resize(got);
    return bytes;
}

template <class Value>
Value value_at(HANDLE process, std::uintptr_t address) {
    Value value{};
    ReadProcessMemory(process, reinterpret_cast<void*>(address), &value, sizeof value, nullptr);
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

}  // namespace

void send_ending(TraceWriter& writer, TraceKind kind, int process, DWORD code) {
    writer.send(kind, process, static_cast<int>(code),
                code >> 28 == 0xC || code >> 28 == 0x8 ? "0x" + upper(hex(code)) : "");
}

DWORD Debugger::follow(HANDLE stop) {
    DebugSetProcessKillOnExit(FALSE);
    while (!exit_code_) {
        if (DEBUG_EVENT event{}; WaitForDebugEvent(&event, 50) != 0)
            ContinueDebugEvent(event.dwProcessId, event.dwThreadId, take(event));
        if (WaitForSingleObject(stop, 0) == WAIT_OBJECT_0) {
            for (const auto& [id, debuggee] : debuggees_)
                TerminateProcess(debuggee.handle, STATUS_CONTROL_C_EXIT);
        }
    }
    for (const auto& [id, debuggee] : debuggees_) {
        set_loader_snaps(debuggee.handle, false);
        DebugActiveProcessStop(id);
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
            note_module(debuggee, event.u.LoadDll);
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
        case EXCEPTION_DEBUG_EVENT: {
            // Windows raises these only because a debugger is there. All others are the program's to handle.
            const DWORD code = event.u.Exception.ExceptionRecord.ExceptionCode;
            const bool for_us =
                code == EXCEPTION_BREAKPOINT || code == breakpoint_of_32_bits || code == EXCEPTION_INVALID_HANDLE;
            return for_us ? DBG_CONTINUE : DBG_EXCEPTION_NOT_HANDLED;
        }
        default:
            break;
    }
    return DBG_CONTINUE;
}

void Debugger::note_start(DWORD id, const CREATE_PROCESS_DEBUG_INFO& info) {
    const auto maker =
        query<PROCESS_BASIC_INFORMATION>(info.hProcess, ProcessBasicInformation).InheritedFromUniqueProcessId;
    debuggees_[id] = {.handle = info.hProcess,
                      .process = ++process_count_,
                      .parent = value_of(debuggees_, static_cast<DWORD>(maker)).process,
                      .program = path_of(info.hFile)};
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
                 join(words(line, contains(line, "\"") ? "\"" : " "), std::string_view("\0", 1)));
}

void Debugger::note_module(Debuggee& debuggee, const LOAD_DLL_DEBUG_INFO& info) {
    const std::string path = debuggee.modules[info.lpBaseOfDll] = path_of(info.hFile);
    // ntdll is the loader, and is there before it starts.
    if (path.empty() || lower(paths::name(path)) == "ntdll.dll")
        return;
    describe(debuggee);
    writer_.send(TraceKind::opened, debuggee.process, 0, path);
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
    send_ending(writer_, TraceKind::ended, debuggee.process, code);
    if (id == command_)
        exit_code_ = code;
    debuggees_.erase(id);
}

}  // namespace triage::os
