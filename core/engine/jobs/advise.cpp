#include "core/base/containers.h"
#include "core/collect/python/environment_facts.h"
#include "core/engine/jobs.h"
#include "core/engine/targets.h"
#include "core/engine/workspace.h"
#include "core/fixes/planner/plan.h"
#include "core/knowledge/gpus.h"
#include "core/os/hardware.h"

namespace triage {
namespace {

void require_known(const std::string& text) {
    const Requirement requirement = parse_requirement(text);
    const std::string& name = requirement.name;
    if (family_of(name) != nullptr && requirement.url.empty())
        return;
    Strings all;
    Strings near;
    for (const Family& family : families()) {
        if (!family.name.starts_with("nvidia-"))
            all.push_back(family.name);
        const auto is_near = [&name](const std::string& known) {
            return edit_distance(name, known) <= 1 + known.size() / 4;
        };
        if (is_near(family.name) || any_of(family.other_names, is_near) ||
            (name.size() > 3 && contains(family.name, name)))
            near.push_back(family.name);
    }
    throw Failure(near.empty() ? "error.package-unknown" : "error.package-unknown-near",
                  {{"name", text.empty() ? "\"\"" : text}, {"choices", join(near.empty() ? all : near, ", ")}});
}

void add_gpus(const Request& request, Workspace& workspace, Facts& facts, const Progress& progress) {
    for (const std::string& name : request.gpus) {
        if (const std::string vendor = gpus_named(name).empty() ? other_vendor_of(name) : ""; !vendor.empty())
            facts.requested.vendor = vendor;
    }
    if (!facts.requested.vendor.empty())
        return;
    facts.targets = named_targets(request);
    if (!facts.targets.empty())
        return;
    workspace.add_local_gpus(request, facts, progress);
    if (facts.targets.empty())
        facts.requested.vendor = os::other_gpu_vendor();
    if (facts.targets.empty() && facts.requested.vendor.empty())
        throw Failure("error.no-gpu-to-advise");
}

void gather_for_advise(const Request& request, Workspace& workspace, Facts& facts, const Progress& progress) {
    if (request.packages.empty())
        require_known("");
    for (const std::string& package : request.packages)
        require_known(package);
    facts.requested = package_request_of(request);
    facts.requested.packages = request.packages;
    add_gpus(request, workspace, facts, progress);
    facts.machine.platform = host_platform();
    for (Target& target : facts.targets)
        target.platform = facts.requested.platform;
    // With a GPU typed in, the plan is for another machine, whose Python is not this one.
    if (const auto active = request.gpus.empty() && request.machines.empty() ? active_environment() : std::nullopt;
        active && active->platform == facts.requested.platform &&
        (facts.requested.python.empty() || facts.requested.python == active->version)) {
        facts.requested.python = active->version;
        facts.environments = {*active};
    }
    // The routes to other makers' GPUs are known for x86-64 alone.
    if (facts.requested.vendor.empty() || facts.requested.cpu != Cpu::aarch64)
        facts.plan = make_plan(facts);
}

Summary sum_up_advise(const Facts& facts) {
    return facts.requested.vendor.empty() ? Summary{Status::ok, "plan"}
                                          : Summary{Status::info, "plan-for-other-vendor"};
}

}  // namespace

JobSpec advise_job() {
    return {.kind = ReportKind::advise, .takes_target = true, .gather = gather_for_advise, .sum_up = sum_up_advise};
}

}  // namespace triage
