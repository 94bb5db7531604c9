#include "core/probe/parent.h"

#include "core/model/json.h"
#include "core/os/process.h"
#include "core/probe/child.h"

namespace triage {
namespace {

constexpr std::size_t longest_record = std::size_t{16} << 20;

Ending ending_of(os::ChildEnd::Kind kind, bool done) {
    switch (kind) {
        case os::ChildEnd::Kind::silent:
            return Ending::timed_out;
        case os::ChildEnd::Kind::cancelled:
            return Ending::cancelled;
        case os::ChildEnd::Kind::not_started:
            return Ending::not_started;
        default:
            return done ? Ending::finished : Ending::crashed;
    }
}

}  // namespace

bool ProbeTranscript::take(std::string_view bytes) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
        const std::string line = std::exchange(unfinished_, {}).append(bytes.substr(0, end));
        if (line.starts_with("step "))
            step_ = after(line, " ").substr(0, 256);
        else if (line.starts_with("answer "))
            answer_ = after(line, " ");
        answer_count_ += line.starts_with("answer ") ? 1 : 0;
        done_ = done_ || line == "done";
    }
    unfinished_ += bytes;
    return !done_ && unfinished_.size() < longest_record;
}

ProbeAnswer ProbeTranscript::answer() const {
    return decode_answer(answer_).value_or(ProbeAnswer());
}

ProbeResult run_probe(const std::string& name, const ProbeRequest& request, const ProbeOptions& options,
                      const Progress& progress) {
    ProbeTranscript transcript;
    const auto listen = [&](std::string_view bytes) {
        const int earlier = transcript.answer_count();
        const bool more = transcript.take(bytes);
        if (options.take_answer && transcript.answer_count() > earlier)
            options.take_answer(transcript.answer());
        // Said again during silence too, so that of children that run side by side the slow one is named last.
        progress.report("stage.probing", name + ": " + transcript.step());
        return more;
    };
    const os::ChildEnd end = os::run_child({options.program, std::string(probe_argument), encode(request),
                                            options.longest_silence, listen, options.environment},
                                           progress);

    ProbeRun run{
        .name = name, .ending = ending_of(end.kind, transcript.done()), .output = std::string(trim(end.output))};
    if (run.ending != Ending::finished) {
        run.step = transcript.step();
        const double seconds = std::chrono::duration<double>(options.longest_silence).count();
        run.detail = run.ending == Ending::timed_out ? replace_all(decimal(seconds, 1), ".0", "") : end.detail;
    }
    return {transcript.answer(), run};
}

}  // namespace triage
