#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/history/past.h"
#include "core/collect/history/remembered_runs.h"
#include "core/collect/history/time_line.h"
#include "core/collect/python/environment_facts.h"
#include "core/collect/python/projects.h"
#include "core/engine/jobs.h"

namespace triage {
namespace {

std::optional<PythonContext> python_at(HostFiles& files, const std::string& path) {
    const Strings found = is_environment(files, path) ? Strings() : environments_of_project(files, path);
    return find_python_context(files, found.empty() ? path : found.front());
}

void gather_for_changes(const Request& request, Workspace& /*workspace*/, Facts& facts, const Progress& progress) {
    const std::string root = request.root.empty() ? "" : os::absolute_path(request.root);
    if (!root.empty() && !os::is_folder(root))
        throw Failure("error.not-a-folder", {{"path", request.root}});
    HostFiles files(root);
    std::string path = request.paths.empty() ? "" : os::absolute_path(request.paths.front());
    if (!root.empty() && !path.empty() && !path.starts_with(root + "/"))
        path = root + path;
    std::optional<PythonContext> python;
    if (path.empty()) {
        facts.changes = machine_changes(files, progress);
        python = root.empty() ? python_on_path(files) : std::nullopt;
    } else {
        os::require_file_or_folder(path);
        python = python_at(files, path);
    }
    append(facts.changes, project_changes(files, path.empty() && root.empty() ? os::current_folder() : path));
    if (!python && !path.empty() && facts.changes.empty())
        throw Failure("error.no-history-there", {{"path", request.paths.front()}});
    if (python) {
        std::vector<Change> packages = environment_changes(files, *python);
        if (const auto then = root.empty() ? recall({}, python->prefix, facts.history.notes) : std::nullopt)
            complete_packages(packages, *then, state_after(files, {}, python).packages);
        append(facts.changes, std::move(packages));
    }
    put_in_order(facts.changes);
}

Summary sum_up_changes(const Facts& facts) {
    return {Status::info, facts.changes.empty() ? "no-changes" : "changes"};
}

}  // namespace

JobSpec changes_job() {
    return {.kind = ReportKind::changes, .gather = gather_for_changes, .sum_up = sum_up_changes};
}

}  // namespace triage
