#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace triage {

class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

struct Stage {
    std::string key;  ///< Catalogue sentence; its {subject} is the field below.
    std::string subject;
    std::size_t done = 0;
    std::size_t total = 0;  ///< Zero when the amount of work is unknown.
};

/// The line between a running job and whoever waits for it. Any thread may call any member.
class Progress {
public:
    using Listener = std::function<void(const Stage&)>;

    Progress() = default;
    explicit Progress(Listener listener) : listener_(std::move(listener)) {}

    void report(std::string_view key, std::string_view subject = {}, std::size_t done = 0,
                std::size_t total = 0) const {
        if (listener_)
            listener_({std::string(key), std::string(subject), done, total});
    }

    /// Safe in a signal handler.
    void cancel() { cancelled_ = true; }
    bool cancelled() const { return cancelled_; }
    void throw_if_cancelled() const {
        if (cancelled_)
            throw Cancelled();
    }

private:
    Listener listener_;
    std::atomic<bool> cancelled_ = false;
};

}  // namespace triage
