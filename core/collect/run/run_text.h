#pragma once

#include <array>

#include "core/formats/log/gpu_logs.h"
#include "core/formats/log/log_reader.h"
#include "core/model/run.h"
#include "core/os/watch/watch.h"

namespace triage {

/// All that a watched run says: its output, and the driver's and cuDNN's own logs. Its memory is bounded.
class RunText {
public:
    explicit RunText(const std::string& encoding);

    void take(const os::TraceEvent& event);
    /// The output as a log, with the libraries' errors as its last lines. `run` has its ending, and gets the rest.
    Log finish(Run& run);
    /// After `finish`: the convolution that cuDNN refused, if its descriptors were logged.
    const std::optional<Convolution>& refused_convolution() const { return refused_convolution_; }

private:
    void take_output(std::string_view lines, std::int64_t milliseconds);
    void take_core_dump(std::string_view lines);
    void add_cudnn_refusal(Run& run);

    LogReader reader_;
    DriverLog driver_;
    CudnnLog cudnn_;
    std::array<std::string, 4> unfinished_;  ///< Of the two outputs and the two logs.
    Strings library_errors_;
    std::string backlog_;
    std::string failed_kernel_;
    std::string kernel_fault_;
    std::int64_t bytes_read_ = 0;
    bool skipped_output_ = false;
    bool mentions_cudnn_status_ = false;
    std::optional<Convolution> refused_convolution_;
};

}  // namespace triage
