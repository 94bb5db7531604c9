#pragma once

#include "core/os/handle_windows.h"
#include "core/os/watch/snapshot.h"

/// Reading the memory and the calls of a watched process. Of a 32-bit one, only the innermost frame is read.
namespace triage::os {

std::string bytes_at(HANDLE process, std::uintptr_t address, std::size_t size);

template <class Value>
Value value_at(HANDLE process, std::uintptr_t address) {
    Value value{};
    ReadProcessMemory(process, reinterpret_cast<void*>(address), &value, sizeof value, nullptr);
    return value;
}

/// With the facts of a `crashed` event.
Snapshot crash_snapshot(HANDLE process, HANDLE thread, const EXCEPTION_RECORD& record, const CONTEXT& context);

/// With those of a `waiting` event, the first thread first. Each is held for a moment.
std::vector<Snapshot> waiting_threads(int pid);

}  // namespace triage::os
