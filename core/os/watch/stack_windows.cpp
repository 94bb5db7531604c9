#include "core/os/watch/stack_windows.h"

#include <dbghelp.h>
#include <psapi.h>
#include <tlhelp32.h>

#include <array>
#include <mutex>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/os/watch/python_stack.h"

namespace triage::os {
namespace {

/// dbghelp serves one thread at a time.
std::mutex dbghelp_mutex;

class StackReader {
public:
    explicit StackReader(HANDLE process) : process_(process) {
        // Neither the user's symbol path nor a path inside a DLL may lead to a server.
        SymSetOptions(SYMOPT_DEFERRED_LOADS | SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_IGNORE_CVREC |
                      SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS | SYMOPT_UNDNAME);
        SymInitializeW(process_, L"", TRUE);
        std::array<HMODULE, 1024> modules{};
        DWORD size = 0;
        EnumProcessModules(process_, modules.data(), sizeof modules, &size);
        Strings names;
        for (std::size_t i = 0; i < std::min<std::size_t>(size / sizeof(HMODULE), modules.size()); ++i)
            names.push_back(path_of(modules[i]));
        python_minor_ = python_minor_in(names);
    }
    StackReader(const StackReader&) = delete;
    StackReader& operator=(const StackReader&) = delete;
    ~StackReader() { SymCleanup(process_); }

    CallStack calls(HANDLE thread, CONTEXT context) const {
        constexpr std::size_t most_frames = 24;
        const ReadMemory read = [this](std::uint64_t address, std::size_t size) {
            return bytes_at(process_, address, size);
        };
        CallStack stack{.python = read_python_stack(read, python_minor_, context.Rsp, GetThreadId(thread))};
        // A call through a bad pointer has left the caller's address on the stack.
        if (SymGetModuleBase64(process_, context.Rip) == 0 && bytes_at(process_, context.Rip, 1).empty()) {
            context.Rip = value_at<DWORD64>(process_, context.Rsp);
            context.Rsp += sizeof(DWORD64);
        }
        STACKFRAME64 frame{};
        frame.AddrPC = {context.Rip, 0, AddrModeFlat};
        frame.AddrStack = {context.Rsp, 0, AddrModeFlat};
        frame.AddrFrame = {context.Rbp, 0, AddrModeFlat};
        while (stack.frames.size() < most_frames &&
               StackWalk64(IMAGE_FILE_MACHINE_AMD64, process_, thread, &frame, &context, nullptr,
                           SymFunctionTableAccess64, SymGetModuleBase64, nullptr) != 0 &&
               frame.AddrPC.Offset != 0)
            stack.frames.push_back(frame_at(frame.AddrPC.Offset - (stack.frames.empty() ? 0 : 1)));
        return stack;
    }

    /// A DLL without symbols has only its exports, and the nearest is often another function.
    NativeFrame frame_at(DWORD64 address) const {
        constexpr DWORD64 longest_leaf = 512;
        struct {
            SYMBOL_INFO symbol{.SizeOfStruct = sizeof(SYMBOL_INFO), .MaxNameLen = 500};
            std::array<char, 512> rest{};
        } found;
        const DWORD64 base = SymGetModuleBase64(process_, address);
        const auto* function = static_cast<const RUNTIME_FUNCTION*>(SymFunctionTableAccess64(process_, address));
        DWORD64 distance = 0;
        const DWORD64 start = function != nullptr ? base + function->BeginAddress : address;
        const bool is_named = base != 0 && SymFromAddr(process_, start, &distance, &found.symbol) != 0 &&
                              (function != nullptr ? found.symbol.Address == start : distance < longest_leaf);
        return {base != 0 ? path_of(reinterpret_cast<HMODULE>(base)) : "",
                is_named ? static_cast<const char*>(found.symbol.Name) : ""};
    }

private:
    std::string path_of(HMODULE module) const {
        return paths::with_slashes(filled_text(
            [&](wchar_t* buffer, DWORD room) { return GetModuleFileNameExW(process_, module, buffer, room); }));
    }

    std::lock_guard<std::mutex> lock_{dbghelp_mutex};
    HANDLE process_;
    int python_minor_ = 0;
};

/// As Crash::Cause names it.
const char* cause_of(const EXCEPTION_RECORD& record) {
    constexpr ULONG_PTR first_page_in_use = 1 << 16;
    constexpr DWORD fail_fast = 0xC0000409, heap_corruption = 0xC0000374, msvc_exception = 0xE06D7363,
                    gcc_exception = 0x20474343, fatal_exit = 0x40000015;
    switch (record.ExceptionCode) {
        case EXCEPTION_ACCESS_VIOLATION:
            return record.ExceptionInformation[1] < first_page_in_use ? "null-pointer" : "address";
        case heap_corruption:
            return "address";
        case EXCEPTION_STACK_OVERFLOW:
            return "stack";
        case EXCEPTION_ILLEGAL_INSTRUCTION:
            return "instruction";
        case EXCEPTION_INT_DIVIDE_BY_ZERO:
        case EXCEPTION_INT_OVERFLOW:
            return "arithmetic";
        case EXCEPTION_BREAKPOINT:
            return "trap";
        case EXCEPTION_IN_PAGE_ERROR:
            return "mapped-file";
        case fail_fast:
        case msvc_exception:
        case gcc_exception:
        case fatal_exit:
            return "abort";
        default:
            return "unknown";
    }
}

/// Windows does not say what a handle is waited on for, but the calls on the way there do.
Values wait_facts(const CallStack& stack) {
    const auto is_in = [&stack](const Strings& names) {
        return any_of(stack.frames,
                      [&names](const NativeFrame& frame) { return glob_match_any(names, frame.function); });
    };
    if (stack.frames.empty() || !glob_match_any({"Nt*", "Zw*"}, stack.frames.front().function))
        return {{"call", "running"}};
    if (is_in({"accept", "WSAAccept", "select", "WSAPoll", "GetQueuedCompletionStatus*"}))
        return {{"call", "poll"}, {"on", "listener"}};
    if (is_in({"recv", "WSARecv", "connect"}))
        return {{"call", "io"}, {"on", "connection"}};
    if (is_in({"LockFile*"}))
        return {{"call", "lock"}, {"on", "lock"}};
    if (is_in({"ReadConsole*", "ReadFile"}))
        return {{"call", "io"}, {"on", is_in({"ReadConsole*"}) ? "input" : "pipe"}};
    return {{"call", is_in({"Sleep", "SleepEx"}) ? "sleep" : is_in({"*Wait*"}) ? "futex" : "other"}};
}

}  // namespace

std::string bytes_at(HANDLE process, std::uintptr_t address, std::size_t size) {
    // A read that reaches into a page that is not there gives nothing.
    constexpr std::size_t page = 4096;
    std::string bytes(std::min<std::size_t>(size, 1U << 20), '\0');
    SIZE_T got = 0;
    if (ReadProcessMemory(process, reinterpret_cast<void*>(address), bytes.data(), bytes.size(), &got) != 0)
        return bytes;
    std::size_t done = 0;
    while (done < bytes.size() &&
           ReadProcessMemory(process, reinterpret_cast<void*>(address + done), &bytes[done],
                             std::min(bytes.size() - done, page - (address + done) % page), &got) != 0)
        done += got;
    bytes.resize(done);
    return bytes;
}

Snapshot crash_snapshot(HANDLE process, HANDLE thread, const EXCEPTION_RECORD& record, const CONTEXT& context) {
    constexpr std::size_t longest_instruction = 15;
    const auto address = reinterpret_cast<std::uintptr_t>(record.ExceptionAddress);
    const StackReader reader(process);
    BOOL is_narrow = FALSE;
    IsWow64Process(process, &is_narrow);
    Snapshot snapshot{{{"signal", "0x" + upper(hex(record.ExceptionCode, 8))}, {"cause", cause_of(record)}},
                      is_narrow != 0 ? CallStack{{reader.frame_at(address)}} : reader.calls(thread, context)};
    for (const char byte : bytes_at(process, address, longest_instruction))
        snapshot.facts["instruction"] += hex(static_cast<unsigned char>(byte), 2);
    return snapshot;
}

std::vector<Snapshot> waiting_threads(int pid) {
    constexpr int most_threads = 12;
    const Handle process(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, static_cast<DWORD>(pid)));
    const Handle list(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
    const StackReader reader(process.get());
    std::vector<Snapshot> found;
    THREADENTRY32 entry{.dwSize = sizeof entry};
    int count = 0;
    for (BOOL more = Thread32First(list.get(), &entry); more != 0 && count < most_threads;
         more = Thread32Next(list.get(), &entry)) {
        const Handle thread(entry.th32OwnerProcessID == static_cast<DWORD>(pid)
                                ? OpenThread(THREAD_GET_CONTEXT | THREAD_SUSPEND_RESUME | THREAD_QUERY_INFORMATION,
                                             FALSE, entry.th32ThreadID)
                                : nullptr);
        if (!thread || SuspendThread(thread.get()) == static_cast<DWORD>(-1))
            continue;
        CONTEXT context{};
        context.ContextFlags = CONTEXT_FULL;
        const CallStack stack =
            GetThreadContext(thread.get(), &context) != 0 ? reader.calls(thread.get(), context) : CallStack();
        ResumeThread(thread.get());
        Snapshot snapshot{wait_facts(stack), stack};
        if (count++ == 0)
            snapshot.facts["main"] = "1";
        // Windows' own pools wait on completion ports too.
        if (count == 1 || !stack.python.empty())
            found.push_back(std::move(snapshot));
    }
    return found;
}

}  // namespace triage::os
