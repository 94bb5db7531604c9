#pragma once

#include "core/collect/run/trace.h"
#include "core/model/files.h"
#include "core/model/log.h"

namespace triage {

/// Programs try many libraries that they can do without. This tells the failed load that mattered from the rest, by
/// what the process did next, how it ended, and what it said.
class Blame {
public:
    Blame(const WatchedProcess& process, const Run& run, const Log& log) : process_(process), run_(run), log_(log) {}

    enum class Role { harmless, ended_it, forced_cpu };

    Role role_of(const Miss& miss) const;
    /// Whether the run bears out a fault that only the replay of its loads shows. `stayed` is whether the file that
    /// has the fault was still loaded at the end.
    bool bears_out(const LoadFault& fault, bool stayed) const;
    /// If not, the program survived whatever its libraries lack.
    bool may_have_failed_to_bind() const { return process_.failed() || run_.fell_back || !log_.errors.empty(); }

private:
    bool is_named(std::string_view name) const;
    bool tells_of_another_failure(const Miss& miss) const;

    const WatchedProcess& process_;
    const Run& run_;
    const Log& log_;
};

}  // namespace triage
