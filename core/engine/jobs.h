#pragma once

#include <span>

#include "core/base/progress.h"
#include "core/engine/request.h"

namespace triage {

struct Workspace;

/// The first sentence of a report in which nothing is wrong. Its key is under "summary".
struct Summary {
    Status status = Status::ok;
    std::string sentence;
};

/// One kind of job. It only gathers and sums up: the rules are the same for all.
struct JobSpec {
    ReportKind kind = ReportKind::inspect;
    bool takes_target = false;  ///< --gpu, --driver and --machine.
    bool reads_files = false;   ///< It simulates loads, under --root and --env, and can try their GPU code.
    bool reads_log = false;
    bool starts_command = false;  ///< It runs the user's code, so nothing may start it again unasked.
    /// Throws Failure if the job cannot be done. After a cancel, the facts hold what was finished.
    void (*gather)(const Request&, Workspace&, Facts&, const Progress&) = nullptr;
    Summary (*sum_up)(const Facts&) = nullptr;
    /// For what depends on the verdict.
    void (*afterwards)(const Request&, Report&) = nullptr;
};

/// In the order of the command line's help.
std::span<const JobSpec> jobs();
const JobSpec& job_spec(ReportKind kind);

}  // namespace triage
