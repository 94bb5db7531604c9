#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "core/os/handle_windows.h"
#include "core/os/watch/channel.h"

namespace triage::os {

/// A console for the command, which is shown on ours and gets our keys. Ours keeps only the rows that are in sight, so
/// the output has to be read on its way there.
class PseudoConsole {
public:
    /// Null before Windows 10 1809.
    static std::unique_ptr<PseudoConsole> open(TraceWriter& writer, HANDLE screen);
    static bool is_console(HANDLE handle);

    PseudoConsole(TraceWriter& writer, HANDLE screen) : writer_(writer), screen_(screen) {}
    PseudoConsole(const PseudoConsole&) = delete;
    PseudoConsole& operator=(const PseudoConsole&) = delete;
    ~PseudoConsole();

    /// For STARTUPINFOEX.
    LPPROC_THREAD_ATTRIBUTE_LIST attributes() {
        return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes_.data());
    }
    void press_ctrl_c() const { write_all(keys_.get(), "\x03"); }
    /// Passes on what is left, and gives our console back. Closing it ends whatever still runs on it.
    void finish(bool closes);

private:
    COORD size() const;
    void pass_output();
    void pass_keys();

    TraceWriter& writer_;
    HANDLE screen_;
    Handle keyboard_;
    DWORD screen_mode_ = 0;
    DWORD keyboard_mode_ = 0;
    void* console_ = nullptr;
    Handle keys_;
    Handle painting_;
    std::string attributes_;
    std::atomic<bool> finished_ = false;
    std::thread output_thread_;
    std::thread key_thread_;
};

}  // namespace triage::os
