#pragma once

#include <map>
#include <set>

#include "core/os/handle_windows.h"
#include "core/os/watch/activity.h"

namespace triage::os {

/// Follows a command that was started with DEBUG_PROCESS, and all that it starts, through their debug events.
class Debugger {
public:
    Debugger(TraceWriter& writer, DWORD command);

    /// Returns the command's exit code, and lets go of whatever it left running. `stop` ends them all when it is set.
    DWORD follow(HANDLE stop);
    /// After `follow`: what the command left running.
    std::vector<Handle> take_leftovers() { return std::move(leftovers_); }

private:
    struct Debuggee {
        HANDLE handle = nullptr;  ///< The system's to close.
        int process = 0;
        int parent = 0;
        std::string program;
        bool described = false;
        std::map<void*, std::string> modules;  ///< By base address.
        std::map<DWORD, HANDLE> threads;       ///< The system's too.
        DWORD first_thread = 0;
        std::set<DWORD> greetings;             ///< The loader's breakpoints that have come, by their codes.
        std::map<std::uintptr_t, char> traps;  ///< Our breakpoints, with the byte that each replaced,
        std::uintptr_t last_filter = 0;        ///< and which of them is in UnhandledExceptionFilter.
        std::optional<Snapshot> crash;         ///< It counts if the process then fails.
        std::chrono::steady_clock::time_point trapped_at;
        Handle let_go{nullptr};  ///< Set once it is no longer debugged.
    };

    /// Returns how the thread is to go on.
    DWORD take(const DEBUG_EVENT& event);
    void note_start(DWORD id, const CREATE_PROCESS_DEBUG_INFO& info);
    void note_module(DWORD id, Debuggee& debuggee, const LOAD_DLL_DEBUG_INFO& info);
    void note_string(Debuggee& debuggee, const OUTPUT_DEBUG_STRING_INFO& info);
    DWORD note_exception(DWORD id, DWORD thread, const EXCEPTION_DEBUG_INFO& info);
    void note_trap(DWORD id, DWORD thread, std::uintptr_t address);
    void note_exit(DWORD id, DWORD code);
    static void set_trap(Debuggee& debuggee, const std::string& path, void* base);
    void let_go(DWORD id);
    void describe(Debuggee& debuggee);

    TraceWriter& writer_;
    DWORD command_;
    ActivityWatch activity_;
    std::optional<DWORD> exit_code_;
    std::optional<DWORD> to_let_go_;
    std::vector<Handle> leftovers_;
    std::map<DWORD, Debuggee> debuggees_;
    int process_count_ = 0;
    bool saw_snaps_ = false;
};

/// Sends an `ended` or `finished` event. An NTSTATUS stands where Linux has a signal's name.
void send_ending(TraceWriter& writer, TraceKind kind, int process, DWORD code);

}  // namespace triage::os
