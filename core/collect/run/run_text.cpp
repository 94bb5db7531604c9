#include "core/collect/run/run_text.h"

#include "core/base/containers.h"
#include "core/base/demangle.h"
#include "core/collect/log/log_topics.h"

namespace triage {
namespace {

constexpr std::size_t longest_unfinished = std::size_t{64} << 10;
// Reading must not hold up a program that writes faster than we read. Past this allowance only the latest is kept.
constexpr std::int64_t bytes_read_at_once = std::int64_t{32} << 20;
constexpr std::int64_t bytes_read_a_millisecond = std::int64_t{8} << 10;
constexpr std::size_t longest_backlog = std::size_t{1} << 20;
/// A refusal that ends a run is followed by little more than a traceback.
constexpr double seconds_to_die_of_it = 3;

/// Takes the whole lines out of a stream, so that streams do not mix within a line.
std::string whole_lines(std::string& unfinished, std::string_view piece) {
    unfinished += piece;
    const std::size_t end = unfinished.size() > longest_unfinished && !contains(piece, "\n")
                                ? unfinished.size()
                                : unfinished.find_last_of("\r\n") + 1;
    std::string lines = unfinished.substr(0, end);
    unfinished.erase(0, end);
    return lines;
}

/// The libraries' own logs are a witness, and the output is not. An error that both tell has the line of the first.
void mark_library_errors(Log& log, const Strings& lines) {
    if (lines.empty())
        return;
    LogReader reader("");
    reader.take_anything();
    reader.feed(join(lines, "\n") + "\n");
    const Log alone = reader.finish();
    for (const LogFact& error : log.errors) {
        if (error.line > log.line_count - alone.line_count ||
            any_of(alone.errors, [&error](const LogFact& other) { return other.name == error.name; }))
            log.facts.push_back({.name = "library-log", .line = error.line});
    }
}

}  // namespace

RunText::RunText(const std::string& encoding) : reader_("", encoding) {
    reader_.take_anything();
}

void RunText::take(const os::TraceEvent& event) {
    if (event.kind == os::TraceKind::output) {
        take_output(whole_lines(unfinished_.at(event.number == 1 ? 0 : 1), event.text), event.milliseconds);
    } else if (event.kind == os::TraceKind::driver_log) {
        for (const std::string& line : split(whole_lines(unfinished_[2], event.text), "\n"))
            driver_.take_line(line);
    } else if (event.kind == os::TraceKind::cudnn_log) {
        for (const std::string& line : split(whole_lines(unfinished_[3], event.text), "\n"))
            cudnn_.take_line(line, event.milliseconds);
    }
}

void RunText::take_output(std::string_view lines, std::int64_t milliseconds) {
    // A picture or an archive on standard output is no message.
    if (lines.find('\0') != std::string_view::npos)
        return;
    if (contains(lines, "] coredump: "))
        take_core_dump(lines);
    backlog_ += lines;
    if (bytes_read_ < bytes_read_at_once + milliseconds * bytes_read_a_millisecond) {
        mentions_cudnn_status_ = mentions_cudnn_status_ || contains(backlog_, "CUDNN_STATUS_");
        bytes_read_ += static_cast<std::int64_t>(backlog_.size());
        reader_.feed(std::exchange(backlog_, {}));
    } else if (backlog_.size() > 2 * longest_backlog) {
        backlog_.erase(0, backlog_.size() - longest_backlog);
        skipped_output_ = true;
    }
}

// "[…] coredump: Detected an exception of type CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS (14)", and then the calls on the
// GPU, of which the last is the kernel: "[…] coredump:   #0\t0x7f5f2b7a00b0\t_Z8fill_rowPi".
void RunText::take_core_dump(std::string_view lines) {
    for (const std::string& line : words(lines, "\r\n")) {
        const Strings parts = words(after(line, "] coredump: "));
        if (kernel_fault_.empty())
            kernel_fault_ = before(after(line, "of type CUDBG_EXCEPTION_"), " ");
        if (parts.size() >= 3 && parts[0].starts_with('#'))
            failed_kernel_ = demangle(parts[2]);
    }
}

void RunText::add_cudnn_refusal(Run& run) {
    const std::optional<CudnnRefusal>& refusal = cudnn_.last_refusal();
    if (!refusal)
        return;
    // Programs try algorithms until one works, but few have another way for a fused call.
    const bool ended_run =
        run.failed() && run.seconds - static_cast<double>(refusal->milliseconds) / 1000 < seconds_to_die_of_it;
    if (!mentions_cudnn_status_ && !(refusal->is_of_work() && (ended_run || contains(refusal->call, "BiasActivation"))))
        return;
    run.cudnn_reason = refusal->call + ": " + refusal->reason;
    refused_convolution_ = refusal->convolution;
    // Of a mere question, the refusal adds a reason to the program's own message, and is no error by itself.
    if (refusal->is_of_work())
        library_errors_.push_back("cuDNN: " + refusal->call + " returned " + refusal->status);
}

Log RunText::finish(Run& run) {
    bytes_read_ = 0;
    for (const std::string& rest : {std::string(), unfinished_[0] + "\n", unfinished_[1] + "\n"})
        take_output(rest, 0);
    run.driver_logged = driver_.was_written();
    run.refused_launches = driver_.refused_launches();
    run.failed_kernel = run.named_kernel ? failed_kernel_ : "";
    run.kernel_fault = run.named_kernel ? kernel_fault_ : "";
    library_errors_ = driver_.errors(run.failed());
    add_cudnn_refusal(run);
    for (const std::string& line : library_errors_)
        reader_.feed(line + "\n");
    if (skipped_output_ && !any_of(run.unseen, [](const TraceGap& unseen) { return unseen.reason == "output"; }))
        run.unseen.push_back({"output"});
    Log log = reader_.finish();
    mark_library_errors(log, library_errors_);
    run.fell_back = LogTopics(log).says(LogTopic::cpu_fallback);
    return log;
}

}  // namespace triage
