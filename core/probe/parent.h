#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/progress.h"
#include "core/model/probe_messages.h"

namespace triage {

struct ProbeOptions {
    std::string program;  ///< The `gputriage` to start.
    std::chrono::milliseconds longest_silence = std::chrono::seconds(15);
    std::optional<Values> environment;             ///< In place of our own: that of a program that was watched.
    std::function<void(ProbeAnswer)> take_answer;  ///< Gets each answer so far as it comes.
};

/// Reads what a child sends: a line before each call, its answer so far, and "done".
class ProbeTranscript {
public:
    /// False once there is nothing more to wait for.
    bool take(std::string_view bytes);

    int answer_count() const { return answer_count_; }
    bool done() const { return done_; }
    const std::string& step() const { return step_; }
    /// The last one that arrived whole.
    ProbeAnswer answer() const;

private:
    std::string unfinished_;
    std::string step_;
    std::string answer_;
    int answer_count_ = 0;
    bool done_ = false;
};

struct ProbeResult {
    ProbeAnswer answer;
    ProbeRun run;
};

/// Runs one task in a child process. `name` is what the user sees while waiting.
ProbeResult run_probe(const std::string& name, const ProbeRequest& request, const ProbeOptions& options,
                      const Progress& progress);

}  // namespace triage
