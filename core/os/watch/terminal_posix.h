#pragma once

#include <termios.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "core/os/descriptor_posix.h"

namespace triage::os {

/// A pseudo-terminal that stands for the user's terminal, since what is written to a real one cannot be read.
///
/// The real terminal may be shared with a pager or the caller's script, so it is not made raw as ssh makes it. It takes
/// whatever mode the command gives the stand-in, and itself echoes, edits lines and turns Ctrl+C into a signal. Keys go
/// to the stand-in under EXTPROC, which tells the kernel that all this has been done. Only while a shell inside runs
/// a job of its own is the real terminal raw, as Ctrl+C and Ctrl+Z are then for that job alone.
class Terminal {
public:
    /// Stands for the terminal behind a descriptor, if the system has a pseudo-terminal to give.
    explicit Terminal(int real);

    explicit operator bool() const { return static_cast<bool>(inside_); }
    /// Whether the real one is our controlling terminal, which the stand-in must then be for the command.
    bool controls() const { return controls_; }
    bool in_foreground() const;
    /// Whether a descriptor leads to the real terminal, under any of its names.
    bool is_behind(int descriptor) const;
    /// The end that the command gets, and the one from which its output is read.
    Descriptor open_inside() const;
    Descriptor outside() const;

    /// `lend` is told when our job enters or leaves the foreground, for the command's `group` to do the same.
    void serve(pid_t group, std::function<void(bool)> lend);
    /// Brings the two terminals into step. After a stop, a shell has had the real one.
    void follow(bool after_stop = false);
    /// Passes keys on. Returns the descriptor on which to wait for more, or -1.
    int pass_keys();
    /// Raises a signal as its key would. False for one that has no key.
    bool press(int signal);
    /// The bytes that make the real terminal show what the stand-in has put out.
    void undo_line_ends(std::string& piece) const;
    /// The command has ended: what was typed and not read is for the shell.
    void release();
    void hang_up();

private:
    using Clock = std::chrono::steady_clock;

    void follow_size();
    void follow_mode();
    void take_over_mode();
    bool runs_inner_job() const;
    bool wants_keys(const termios& mode);
    void give_back(std::string typed);

    std::mutex mutex_;
    Descriptor real_;
    Descriptor outside_;
    Descriptor inside_;
    bool controls_ = false;
    bool is_input_ = false;  ///< It is the command's standard input.
    bool foreground_ = true;
    pid_t group_ = 0;
    std::function<void(bool)> lend_;
    termios found_{};    ///< The mode that the command was given.
    termios applied_{};  ///< The real terminal's, unless another program has changed it.
    std::array<unsigned short, 4> size_{};
    std::optional<Clock::time_point> typed_at_;
};

}  // namespace triage::os
