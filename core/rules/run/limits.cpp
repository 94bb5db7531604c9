#include "core/base/containers.h"
#include "core/rules/run/seen_faults.h"

namespace triage {
namespace {

class LimitJudge {
public:
    LimitJudge(const Case& c, const std::vector<Claim>& claims) : c_(c), run_(c.facts.run), claims_(claims) {}

    /// The limit that the run ran into, if any did end it.
    std::optional<Finding> run() const {
        const bool failed = run_.failed() || run_.fell_back || !run_.crashes.empty();
        const bool no_memory = said("no-memory") != nullptr;
        if (run_.signal == "SIGXCPU" || run_.exit_code == 128 + 24)
            return reached(Resource::processor_time, "run.limit/processor-time");
        // Output that had no room is a finding of its own.
        if (any_of(run_.unseen, [](const TraceGap& gap) { return gap.reason == "no-room"; }))
            return std::nullopt;
        if (run_.signal == "SIGXFSZ" || run_.exit_code == 128 + 25 ||
            (failed && (said("file-too-large") != nullptr || is_used_up(Resource::file_size))))
            return reached(Resource::file_size, "run.limit/file-size", "file-too-large");
        if (any_of(run_.crashes, [](const Crash& each) { return each.cause == CrashCause::shared_memory; }) ||
            (failed && (said("no-shared-memory") != nullptr ||
                        (said("no-space") != nullptr && is_used_up(Resource::shared_memory)))))
            return reached(Resource::shared_memory, "run.limit/shared-memory", "no-shared-memory");
        if (failed && (said("no-files") != nullptr || is_used_up(Resource::open_files)))
            return reached(Resource::open_files, "run.limit/open-files", "no-files");
        if (failed && said("no-locked-memory") != nullptr && limit_on(Resource::locked_memory) != nullptr)
            return reached(Resource::locked_memory, "run.limit/locked-memory", "no-locked-memory");
        for (const Resource resource : {Resource::address_space, Resource::data}) {
            if (limit_on(resource) != nullptr && !is_gpu_full() &&
                (driver_lacked_memory() || (failed && (no_memory || said("no-threads") != nullptr ||
                                                       out_of_gpu_memory() != nullptr || is_used_up(resource)))))
                return reached(resource, "run.limit/address-space", "no-memory");
        }
        // Most systems set this one, to tens of thousands.
        constexpr std::int64_t few_processes = 4096;
        if (const Limit* limit = limit_on(Resource::processes);
            failed && said("no-threads") != nullptr && limit != nullptr && limit->value <= few_processes)
            return reached(Resource::processes, "run.limit/processes", "no-threads");
        return std::nullopt;
    }

private:
    const LogFact* said(std::string_view name) const {
        return find_first(c_.facts.log.facts, [name](const LogFact& fact) { return fact.name == name; });
    }

    const Limit* limit_on(Resource resource) const {
        return find_first(run_.limits, [resource](const Limit& each) { return each.resource == resource; });
    }

    bool is_used_up(Resource resource) const {
        const Limit* limit = limit_on(resource);
        return limit != nullptr && limit->used >= limit->value - limit->value / 20;
    }

    const Finding* out_of_gpu_memory() const {
        const Claim* claim =
            find_first(claims_, [](const Claim& each) { return has_id(each.finding, "cuda.out-of-memory"); });
        return claim != nullptr ? &claim->finding : nullptr;
    }

    /// The driver reserves tens of gigabytes of addresses as it starts, before it has touched the GPU's memory.
    bool driver_lacked_memory() const {
        return any_of(c_.facts.log.excerpt,
                      [](const LogLine& line) { return line.text.starts_with("CUDA driver: cuInit returned 2 "); });
    }

    bool is_gpu_full() const {
        const Finding* lack = out_of_gpu_memory();
        return lack != nullptr && !driver_lacked_memory() &&
               (lack->values.contains("reason") || any_of(run_.gpus, [](const GpuUse& gpu) {
                    return any_of(gpu.samples,
                                  [&gpu](const GpuSample& each) { return each.bytes > gpu.memory_bytes / 2; });
                }));
    }

    std::optional<Finding> reached(Resource resource, FindingKind kind, std::string_view words = {}) const {
        const Limit* limit = limit_on(resource);
        if (limit == nullptr)
            return std::nullopt;
        const bool is_count =
            resource == Resource::open_files || resource == Resource::processes || resource == Resource::processor_time;
        const auto shown = [is_count](std::int64_t value) { return is_count ? grouped(value) : binary_size(value); };
        // Beyond this, some programs take minutes to close every descriptor that they might have.
        constexpr std::int64_t many_files = 1 << 20;
        // ulimit counts memory in KiB.
        const std::string highest =
            limit->hard < 0 ? "unlimited"
                            : std::to_string(is_count ? std::min(limit->hard, many_files) : limit->hard / 1024);
        Finding finding = make_finding(kind, Severity::error, Confidence::measured,
                                       {{"limit", shown(limit->value)},
                                        {"option", resource == Resource::data ? "-d" : "-v"},
                                        {"highest", limit->hard < 0 || limit->hard > limit->value ? highest : ""}});
        if (const LogFact* fact = said(words))
            quote(finding, c_.facts.log, fact->line, fact->column);
        if (!run_.crashes.empty())
            add_stack(finding, run_.crashes.front().stack);
        return finding;
    }

    const Case& c_;
    const Run& run_;
    const std::vector<Claim>& claims_;
};

}  // namespace

void judge_limits(const Case& c, std::vector<Claim>& claims) {
    if (auto finding = LimitJudge(c, claims).run()) {
        Strings effects{"log.no-gpu-fault*", "nccl.error*"};
        if (is_kind(*finding, "run.limit/address-space"))
            append(effects, {"cuda.out-of-memory*", "cuda.init-failed*", "cuda.no-device*", "probe.*",
                             "python.cpu-only-build", "loader.*", "file.damaged*"});
        lead_with(std::move(*finding), effects, claims);
    }
}

}  // namespace triage
