#pragma once

#include <map>

#include "core/os/handle_windows.h"
#include "core/os/watch/channel.h"

namespace triage::os {

/// Follows a command that was started with DEBUG_PROCESS, and all that it starts, through their debug events.
class Debugger {
public:
    Debugger(TraceWriter& writer, DWORD command) : writer_(writer), command_(command) {}

    /// Returns the command's exit code, and lets go of whatever it left running. `stop` ends them all when it is set.
    DWORD follow(HANDLE stop);

private:
    struct Debuggee {
        HANDLE handle = nullptr;  ///< The system's to close.
        int process = 0;
        int parent = 0;
        std::string program;
        bool described = false;
        std::map<void*, std::string> modules;  ///< By base address.
    };

    /// Returns how the thread is to go on.
    DWORD take(const DEBUG_EVENT& event);
    void note_start(DWORD id, const CREATE_PROCESS_DEBUG_INFO& info);
    void note_module(Debuggee& debuggee, const LOAD_DLL_DEBUG_INFO& info);
    void note_string(Debuggee& debuggee, const OUTPUT_DEBUG_STRING_INFO& info);
    void note_exit(DWORD id, DWORD code);
    void describe(Debuggee& debuggee);

    TraceWriter& writer_;
    DWORD command_;
    std::optional<DWORD> exit_code_;
    std::map<DWORD, Debuggee> debuggees_;
    int process_count_ = 0;
    bool saw_snaps_ = false;
};

/// Sends an `ended` or `finished` event. An NTSTATUS stands where Linux has a signal's name.
void send_ending(TraceWriter& writer, TraceKind kind, int process, DWORD code);

}  // namespace triage::os
