#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/collect/files/load_plan.h"
#include "core/loader/remedies.h"
#include "core/model/facts.h"
#include "core/probe/parent.h"

namespace triage {

/// Simulates the load of each binary of some subjects, and notes the facts.
class FileCollector {
public:
    FileCollector(HostFiles& files, const TargetSystem& system, Facts& facts, const Progress& progress)
        : files_(files), system_(system), facts_(facts), progress_(progress) {}

    /// After a cancel, the facts hold the files that were finished.
    void add(const Subject& subject);

    /// A process whose loads have been replayed.
    void add_watched(const Load& load);

    /// Where a library of the report lies on the disk, which differs from its shown path inside an archive.
    const Values& host_paths() const { return host_paths_; }

private:
    void add(const Subject& subject, const LoadPlan& plan);
    std::vector<Load> simulate_loads(const Subject& subject, const LoadPlan& plan);
    void add_remedies(const Subject& subject, const LoadPlan& plan, std::vector<Load>& loads);
    LikelyFolders likely_folders(const Subject& subject, const LoadSetting& setting, Platform platform);
    FileReport describe(const Subject& subject, const LoadPlan& plan, const Load& load, bool keep_searches);
    void add_gpu_libraries(const Subject& subject, const LoadPlan& plan, const Load& load, bool in_use);
    void add_environment(const Subject& subject, const LoadPlan& plan, std::span<const FileReport> checked);
    void add_unread(const Subject& subject, const LoadPlan& plan, const std::vector<Load>& loads);
    void note_host_path(const std::string& shown_path, const std::string& path);
    std::string shown(const Subject& subject, const std::string& path);

    HostFiles& files_;
    const TargetSystem& system_;
    Facts& facts_;
    const Progress& progress_;
    Memo<std::string, Strings> likely_folders_;
    std::map<const Binary*, std::size_t> gpu_library_of_;
    std::set<std::string> unread_paths_;  ///< Subjects may lie inside each other.
    std::mutex host_paths_mutex_;
    Values host_paths_;
};

/// Reads the names of a group's kernels, up to a few hundred.
void name_kernels(const Disk& disk, const std::string& host_path, ModuleGroup& group);

}  // namespace triage
