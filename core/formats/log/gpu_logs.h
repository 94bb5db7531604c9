#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/machine.h"
#include "core/model/run.h"

/// The logs that NVIDIA's libraries keep of their own. Both are read a line at a time, in constant memory.
namespace triage {

/// CUDA_LOG_FILE. It tells of every call that fails, and healthy programs make many: they ask for a context before
/// there is one, and for functions that may not exist.
class DriverLog {
public:
    void take_line(std::string_view line);

    bool was_written() const { return written_; }
    /// One line for each error that matters. A program that goes on after a full GPU has dealt with that.
    Strings errors(bool run_failed) const;
    const std::vector<RefusedLaunch>& refused_launches() const { return launches_; }

private:
    void note_launch(const std::string& result);

    bool written_ = false;
    Strings details_;
    std::map<int, std::string> first_of_code_;
    std::vector<RefusedLaunch> launches_;
};

struct CudnnRefusal {
    std::string call;
    std::string status;
    std::string reason;
    std::optional<Convolution> convolution;  ///< If the log has descriptors, and they are of one that `conv` can try.
    std::int64_t milliseconds = 0;

    /// Frameworks ask cuDNN about many plans that it refuses. Being refused work that it was to do is another matter.
    bool is_of_work() const;
};

/// CUDNN_LOGDEST_DBG.
class CudnnLog {
public:
    void take_line(std::string_view line, std::int64_t milliseconds);

    /// The last refused work, or else the last refusal of any call.
    const std::optional<CudnnRefusal>& last_refusal() const { return refusal_; }

private:
    void take_traceback(std::string_view line, std::int64_t milliseconds);

    std::string call_;
    bool call_is_new_ = false;
    std::string convolution_call_;
    std::string descriptor_;
    Values fields_;  ///< Of the last convolution, by "descriptor.field".
    std::optional<CudnnRefusal> refusal_;
};

}  // namespace triage
