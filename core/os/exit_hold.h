#pragma once

#include <atomic>

namespace triage::os {

/// Stands for something that must be tidied away before the process may end: a child, a temporary folder, a draft.
/// While there is none, an interrupt can end the process on the spot.
class ExitHold {
public:
    ExitHold() { ++count(); }
    ExitHold(const ExitHold&) = delete;
    ExitHold& operator=(const ExitHold&) = delete;
    ~ExitHold() { --count(); }

    /// Safe in a signal handler.
    static bool any() { return count() > 0; }

private:
    static std::atomic<int>& count() {
        static std::atomic<int> holds = 0;
        return holds;
    }
};

}  // namespace triage::os
