#pragma once

#include <functional>

#include "core/os/descriptor_posix.h"

namespace triage::os {

/// The command's parent: a fork of the keeper that waits for it as a shell does, and tells the keeper what it learns.
///
/// A terminal controls one session only, so on a stand-in the command needs a new one, which this process leads. The
/// command is in another process group, as the kernel does not let Ctrl+Z stop a group that has no parent in its
/// session. An idle process in that group hears what is sent to all of it, as by `kill 0`, for the caller to get too.
class Leader {
public:
    struct Notice {
        enum class Kind : std::uint8_t { none, started, changed, group_signal } kind = Kind::none;
        int number = 0;  ///< The command's id, its wait status, or the signal. If nothing started, errno.
        pid_t group = 0;
    };

    /// Every signal must be blocked. `become_command` is called in the command's process, and does not return.
    /// `terminal` is the one that is to control it, if any.
    Leader(const Descriptor& terminal, const std::function<void()>& become_command);

    pid_t id() const { return id_; }
    int notices() const { return notices_.get(); }
    /// Waits for one. The first is `started`, and there is `none` after the last.
    Notice next_notice() const;

    /// These two are done in the order in which they are asked.
    void lend_terminal(bool to_command) const;
    void signal_group(int signal) const;

private:
    pid_t id_ = -1;
    Descriptor notices_;
};

}  // namespace triage::os
