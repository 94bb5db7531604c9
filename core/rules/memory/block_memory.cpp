#include "core/rules/memory/block_memory.h"

#include "core/base/containers.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

FindingKind kind_for(const Case& c, BlockMemory memory) {
    if (memory == BlockMemory::shared_memory)
        return "cuda.shared-memory-exceeded";
    // NVIDIA's OpenCL compiler ends in ptxas too, and complains in CUDA's words.
    if (memory == BlockMemory::local_memory || c.program.opencl)
        return "opencl.local-memory-exceeded";
    return "cuda.shared-memory-exceeded/static";
}

}  // namespace

void remark_on_excess(Finding& finding) {
    const std::int64_t needed = parse_integer(value_of(finding.values, "needed_bytes")).value_or(0);
    const std::int64_t limit = parse_integer(value_of(finding.values, "limit_bytes")).value_or(0);
    if (has_id(finding, "opencl.local-memory-exceeded"))
        finding.remarks.push_back({"remark.one-kernel-fails-all"});
    if (needed > limit && needed / 4 <= limit)
        finding.remarks.push_back({"remark.quarter-fits", {{"quarter_bytes", std::to_string(needed / 4)}}});
}

Ruling block_memory(const Case& c) {
    Ruling ruling;
    for (const auto& [symptom, excess] : c.symptoms_of<MemoryExcess>()) {
        Finding finding = finding_from(c, symptom, kind_for(c, excess.memory));
        remark_on_excess(finding);
        ruling.add(std::move(finding), &symptom);
    }
    return ruling;
}

}  // namespace triage
