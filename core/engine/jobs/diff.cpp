#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/engine/jobs.h"
#include "core/engine/output.h"
#include "core/engine/session.h"
#include "core/os/files.h"
#include "core/rules/comparison.h"

namespace triage {
namespace {

/// A folder is an environment or a project, which is checked first.
Report side_of(const std::string& path, Request request, const Progress& progress) {
    if (!os::is_folder(path))
        return load_report(path);
    request.kind = ReportKind::check;
    request.paths = {path};
    return Session().run(request, progress);
}

/// A thousand reports are not kept, so one of each group is read again.
std::vector<MachineGroup> group_machines(const Request& request, const Progress& progress) {
    Strings outlines(request.paths.size());
    parallel_for(outlines.size(), [&](std::size_t i) {
        progress.throw_if_cancelled();
        outlines[i] = outline_of(load_report(request.paths[i]));
    });
    std::vector<MachineGroup> groups;
    std::map<std::string_view, std::size_t> places;
    for (std::size_t i = 0; i < outlines.size(); ++i) {
        const auto [place, is_new] = places.try_emplace(outlines[i], groups.size());
        (is_new ? groups.emplace_back() : groups[place->second]).members.push_back(request.paths[i]);
    }
    std::ranges::stable_sort(groups, std::greater(), [](const MachineGroup& each) { return each.members.size(); });
    const Report usual = load_report(groups.front().members.front());
    parallel_for(groups.size(), [&](std::size_t i) {
        groups[i].differences = compare_reports(usual, load_report(groups[i].members.front()));
    });
    return groups;
}

void gather_for_diff(const Request& request, Workspace& /*workspace*/, Facts& facts, const Progress& progress) {
    if (request.paths.size() > 2) {
        facts.machine_groups = group_machines(request, progress);
        return;
    }
    const Report first = side_of(request.paths.at(0), request, progress);
    facts.differences = compare_reports(first, side_of(request.paths.at(1), request, progress));
}

Summary sum_up_diff(const Facts& facts) {
    if (!facts.machine_groups.empty())
        return {Status::info, facts.machine_groups.size() == 1 ? "all-alike" : "groups"};
    return {Status::info, facts.differences.empty() ? "same" : "different"};
}

}  // namespace

JobSpec diff_job() {
    return {.kind = ReportKind::diff, .gather = gather_for_diff, .sum_up = sum_up_diff};
}

}  // namespace triage
