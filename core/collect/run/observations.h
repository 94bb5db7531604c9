#pragma once

#include "core/collect/files/host_files.h"
#include "core/collect/run/gpu_meter.h"
#include "core/collect/run/trace.h"
#include "core/os/watch/snapshot.h"

namespace triage {

/// What the keeper and the GPU showed of a run besides its loads and its text: crashes, waits, and work done.
class Observations {
public:
    explicit Observations(const Trace& trace) : trace_(trace) {}

    /// After the trace has taken it.
    void take(const os::TraceEvent& event);
    GpuMeter& meter() { return meter_; }

    /// Of the last look at the run, the most telling first.
    std::vector<Wait> waits() const;
    /// Gives a run that has its ending all the rest.
    void finish(HostFiles& files, Run& run) const;

private:
    struct WaitingProcess {
        std::string program;
        std::vector<os::Snapshot> threads;
    };

    std::string program_of(const os::TraceEvent& event) const;
    void take_crash(const os::TraceEvent& event);
    void take_waiting(const os::TraceEvent& event);
    GpuWork gpu_work(const Run& run) const;

    const Trace& trace_;
    GpuMeter meter_;
    std::vector<Crash> crashes_;
    std::map<int, WaitingProcess> waiting_;
    std::int64_t round_ = 0;
    double looked_at_ = 0;    ///< When those waits were seen,
    double quiet_since_ = 0;  ///< and when, before that, it last wrote or its GPU moved memory.
    double written_at_ = 0;
    double last_written_ = 0;
    bool was_stopped_ = false;
    std::map<int, double> processor_seconds_;
    bool had_context_ = false;
};

}  // namespace triage
