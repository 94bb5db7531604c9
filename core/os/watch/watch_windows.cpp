#include <atomic>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/os/exit_hold.h"
#include "core/os/handle_windows.h"
#include "core/os/system.h"
#include "core/os/watch/channel.h"
#include "core/os/watch/command_windows.h"

namespace triage::os {
namespace {

std::atomic<bool> was_interrupted = false;

/// The console tells every process on it, the command included, which decides for itself whether to end.
BOOL WINAPI sit_out(DWORD /*event*/) {
    was_interrupted = true;
    return TRUE;
}

std::string number_of(const Handle& handle) {
    SetHandleInformation(handle.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return std::to_string(reinterpret_cast<std::intptr_t>(handle.get()));
}

}  // namespace

bool watch(const WatchOrder& order, const std::function<void(const TraceEvent&)>& listen, const Progress& progress) {
    const ExitHold hold;
    HANDLE reading = nullptr;
    HANDLE writing = nullptr;
    CreatePipe(&reading, &writing, nullptr, 1U << 20);
    const Handle channel(reading);
    Handle keepers_end(writing);
    const Handle stop(CreateEventW(nullptr, TRUE, FALSE, nullptr));
    Strings words{paths::with_backslashes(order.keeper)};
    append(words, KeeperOrder{order, number_of(keepers_end) + "," + number_of(stop),
                              R"(\\.\pipe\gputriage-)" + unique_suffix()}
                      .arguments());
    std::wstring line = windows_command_line(words);
    STARTUPINFOW startup{.cb = sizeof startup};
    const bool shares_streams = order.output_route != OutputRoute::nowhere;
    if (shares_streams) {
        startup.dwFlags = STARTF_USESTDHANDLES;
        startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
        startup.hStdOutput =
            GetStdHandle(order.output_route == OutputRoute::through ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
        startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    }
    // Children inherit how this process searches for DLLs, and the command must search as it would without us.
    SetDllDirectoryW(nullptr);
    PROCESS_INFORMATION started{};
    const BOOL ok = CreateProcessW(widen(words.front()).c_str(), line.data(), nullptr, nullptr, TRUE,
                                   shares_streams ? 0 : CREATE_NO_WINDOW, nullptr, nullptr, &startup, &started);
    const DWORD error = GetLastError();
    SetDllDirectoryW(L"");
    if (ok == 0)
        throw Failure("error.cannot-start", {{"command", order.command.at(0)}, {"cause", error_text(error)}});
    const Handle keeper(started.hProcess);
    CloseHandle(started.hThread);
    keepers_end.close();

    was_interrupted = false;
    SetConsoleCtrlHandler(sit_out, TRUE);
    TraceReader reader;
    std::string piece(std::size_t{1} << 20, '\0');
    DWORD waiting = 0;
    for (bool more = true; more && PeekNamedPipe(channel.get(), nullptr, 0, nullptr, &waiting, nullptr) != 0;) {
        if (progress.cancelled())
            SetEvent(stop.get());
        if (waiting == 0)
            Sleep(5);
        else if (ReadFile(channel.get(), piece.data(), static_cast<DWORD>(piece.size()), &waiting, nullptr) != 0)
            more = reader.take({piece.data(), waiting}, listen);
    }
    SetConsoleCtrlHandler(sit_out, FALSE);
    return was_interrupted || progress.cancelled();
}

}  // namespace triage::os
