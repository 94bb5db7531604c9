#include "core/base/containers.h"
#include "core/collect/python/environment_facts.h"
#include "core/collect/python/pin_lists.h"
#include "core/engine/jobs.h"
#include "core/engine/targets.h"
#include "core/engine/workspace.h"
#include "core/fixes/planner/other_vendors.h"
#include "core/fixes/planner/plan.h"
#include "core/knowledge/gpus.h"
#include "core/os/files.h"
#include "core/os/hardware.h"
#include "core/os/system.h"

namespace triage {
namespace {

/// A package that the tables lack but that is installed here says itself which of their packages it needs.
void add_package(const std::string& text, const std::optional<PythonEnvironment>& active, PackageRequest& requested) {
    const Requirement requirement = parse_requirement(text);
    if (requirement.name.empty() || !requirement.url.empty())
        throw Failure("error.not-a-package", {{"name", text.empty() ? "\"\"" : text}});
    if (family_of(requirement.name) != nullptr)
        return requested.packages.push_back(text);
    requested.others.push_back(requirement.text());
    const Installed installed = active ? value_of(active->installed, requirement.name) : Installed();
    for (const Requirement& need :
         requirement.allows(installed.version) ? installed.requirements : std::vector<Requirement>()) {
        if (family_of(need.name) != nullptr && (need.extra().empty() || has(requirement.extras, need.extra())))
            requested.packages.push_back(need.text());
    }
}

/// The AMD or Intel GPUs that are named. They are no targets, since the rules would judge CUDA code for them.
std::vector<Target> named_cards(const Request& request, PackageRequest& requested) {
    std::vector<Target> cards;
    Strings vendors(request.machines.empty() ? 0 : 1);
    for (const std::string& name : request.gpus) {
        const std::string vendor = gpus_named(name).empty() ? other_vendor_of(name) : "";
        add_unique(vendors, vendor);
        if (!vendor.empty()) {
            requested.vendor = vendor;
            cards.push_back(card_named(name));
        }
    }
    if (vendors.size() > 1)
        throw Failure("error.several-vendors");
    return cards;
}

/// Those of this machine or of a saved one. AMD's are returned, and NVIDIA's are the targets.
std::vector<Target> add_gpus(const Request& request, Workspace& workspace, Facts& facts, const Progress& progress) {
    facts.targets = named_targets(request);
    if (facts.targets.empty())
        workspace.add_local_gpus(request, facts, progress);
    if (any_of(facts.targets, std::mem_fn(&Target::is_amd))) {
        if (!all_of(facts.targets, std::mem_fn(&Target::is_amd)))
            throw Failure("error.several-vendors");
        facts.requested.vendor = "amd";
        return std::exchange(facts.targets, {});
    }
    if (facts.targets.empty())
        facts.requested.vendor = os::other_gpu_vendor();
    if (facts.targets.empty() && facts.requested.vendor.empty())
        throw Failure("error.no-gpu-to-advise");
    return {};
}

void gather_for_advise(const Request& request, Workspace& workspace, Facts& facts, const Progress& progress) {
    if (request.packages.empty() && request.requirement_files.empty())
        throw Failure("error.no-packages");
    facts.requested = package_request_of(request);
    std::vector<Target> cards = named_cards(request, facts.requested);
    if (cards.empty())
        cards = add_gpus(request, workspace, facts, progress);
    facts.requested.platform = package_request_of(request, facts.targets).platform;
    facts.machine.platform = host_platform();
    for (Target& target : facts.targets)
        target.platform = facts.requested.platform;
    // With a GPU typed in, the plan is for another machine, whose Python is not this one.
    auto active = request.gpus.empty() && request.machines.empty() ? active_environment() : std::nullopt;
    if (active && active->platform == facts.requested.platform &&
        (facts.requested.python.empty() || facts.requested.python == active->version)) {
        facts.requested.python = active->version;
        facts.environments = {*active};
    } else {
        active.reset();
    }
    for (const std::string& path : request.requirement_files) {
        PackageRequest listed = package_request_of(request);
        read_pin_list(path == "-" ? path : os::absolute_path(path), os::environment(), listed);
        append(facts.requested.packages, listed.packages);
        append(facts.requested.constraints, listed.constraints);
    }
    for (const std::string& text : request.packages)
        add_package(text, active, facts.requested);
    if (!facts.requested)
        throw Failure("error.no-packages");
    facts.plan = facts.requested.vendor.empty() ? make_plan(facts) : plan_for_other_vendor(facts, cards);
}

Summary sum_up_advise(const Facts& facts) {
    if (facts.requested.vendor.empty())
        return {Status::ok, "plan"};
    return {Status::info, "plan-for-" + (is_for_its_cards(facts.plan) ? facts.requested.vendor : "other-vendor")};
}

}  // namespace

JobSpec advise_job() {
    return {.kind = ReportKind::advise, .takes_target = true, .gather = gather_for_advise, .sum_up = sum_up_advise};
}

}  // namespace triage
