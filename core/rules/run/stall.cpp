#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/run/seen_faults.h"

namespace triage {
namespace {

constexpr double least_stall = 2;
/// A healthy job may wait for a moment on anything.
constexpr double sure_stall = 10;

FindingKind kind_for(WaitKind kind) {
    switch (kind) {
        case WaitKind::input:
            return "run.stalled/input";
        case WaitKind::disk:
            return "run.stalled/disk";
        case WaitKind::compile:
            return "run.stalled/compile";
        case WaitKind::peer:
            return "run.stalled/peer";
        case WaitKind::gpu:
            return "run.stalled/gpu";
        case WaitKind::lock_file:
            return "run.stalled/lock-file";
        case WaitKind::deadlock:
            return "run.stalled/deadlock";
        default:
            return "run.stalled";
    }
}

/// Null if the run was making progress, or was waiting as it should.
const Wait* telling_wait(const std::vector<Wait>& waits) {
    const auto some = [&waits](WaitKind kind) {
        return find_first(waits, [kind](const Wait& each) { return each.kind == kind; });
    };
    if (waits.empty() || waits.front().kind == WaitKind::deadlock)
        return waits.empty() ? nullptr : waits.data();
    if (some(WaitKind::compile) != nullptr)
        return some(WaitKind::compile);
    // A server's workers wait for it as for a peer, and it may read commands from its input.
    if (some(WaitKind::working) != nullptr ||
        (some(WaitKind::requests) != nullptr && waits.front().kind < WaitKind::gpu))
        return nullptr;
    return waits.front().kind >= WaitKind::sleep ? waits.data() : nullptr;
}

Severity severity_of(const Wait& wait) {
    if (wait.kind == WaitKind::sleep)
        return Severity::info;
    const bool may_pass = wait.kind == WaitKind::compile || wait.kind == WaitKind::input || wait.seconds < sure_stall;
    return may_pass && wait.kind != WaitKind::deadlock ? Severity::warning : Severity::error;
}

}  // namespace

void judge_stall(const Case& c, std::vector<Claim>& claims) {
    const Wait* wait = telling_wait(c.facts.run.waits);
    if (wait == nullptr || (wait->seconds < least_stall && wait->kind != WaitKind::deadlock))
        return;
    Finding finding = make_finding(kind_for(wait->kind), severity_of(*wait), Confidence::measured,
                                   {{"program", std::string(paths::name(wait->program))},
                                    {"pid", std::to_string(wait->pid)},
                                    {"seconds", decimal(wait->seconds, 0)},
                                    {"on", name_of(wait->kind)},
                                    {"object", wait->object},
                                    {"holder", wait->holder},
                                    {"library", std::string(paths::name(wait->place.library))},
                                    {"function", wait->place.function}});
    // A tool that a script has started is known to its user by the line that waits for it. Of several scripts that
    // wait for a child, any may be its parent.
    const auto waits_for_child = [](const Wait& each) {
        return each.kind == WaitKind::child && !each.stack.python.empty();
    };
    const Wait* parent = std::ranges::count_if(c.facts.run.waits, waits_for_child) == 1
                             ? find_first(c.facts.run.waits, waits_for_child)
                             : nullptr;
    CallStack stack = wait->stack;
    if (stack.python.empty() && parent != nullptr)
        stack.python = parent->stack.python;
    add_stack(finding, stack);
    // One process that has died or failed is why the others wait.
    if (has_known_cause(c, claims) || finding.severity == Severity::info)
        claims.push_back({std::move(finding)});
    else
        lead_with(std::move(finding), {"log.no-gpu-fault*"}, claims);
}

}  // namespace triage
