#pragma once

#include <memory>
#include <string>
#include <utility>

#include "core/collect/files/disk.h"
#include "core/collect/files/folder_set.h"
#include "core/collect/files/lasting_files.h"
#include "core/collect/files/memo.h"
#include "core/collect/python/package_metadata.h"
#include "core/loader/file_system.h"

namespace triage {

/// This machine's disk, or a folder that stands for another system's. It remembers all that it has read.
class HostFiles final : public FileSystem {
public:
    /// Inside a root, links resolve as if it were "/", so nothing leads out of it.
    explicit HostFiles(std::string root = {}, Values python_variables = {},
                       std::shared_ptr<const Disk> disk = std::make_shared<Disk>())
        : root_(std::move(root)), python_variables_(std::move(python_variables)), disk_(std::move(disk)) {}

    /// While this lives, every look-up and read throws Cancelled once the job is, and remembers nothing half done.
    class Watch {
    public:
        Watch(HostFiles& files, const Progress& progress)
            : files_(files), earlier_(std::exchange(files.progress_, &progress)) {
            files_.lasting_.begin_work();
        }
        Watch(const Watch&) = delete;
        Watch& operator=(const Watch&) = delete;
        ~Watch() {
            files_.progress_ = earlier_;
            files_.lasting_.end_work();
        }

    private:
        HostFiles& files_;
        const Progress* earlier_;
    };

    const std::string& root() const { return root_; }
    /// Give it real paths: it follows links as the host does, and remembers nothing.
    const Disk& disk() const { return *disk_; }
    /// Those of the target that decide which folders its Pythons search.
    const Values& python_variables() const { return python_variables_; }

    std::string to_host(std::string_view target_path, Platform platform) override;
    std::string to_target(const std::string& path, Platform platform) override;
    BinaryPtr open(const std::string& path) override;
    bool is_file(const std::string& path) override { return entry(path).status.kind == os::FileKind::file; }
    bool is_folder(const std::string& path) override { return entry(path).status.kind == os::FileKind::folder; }
    bool is_privileged(const std::string& path) override { return entry(path).status.privileged; }
    std::string real_path(const std::string& path) override { return entry(path).real_path; }
    std::string match_case(const std::string& path) override;
    Strings expand(const std::string& pattern) override;
    const Strings& folders_that_may_hold(const std::string& pattern, std::string_view name) override;
    std::string read_text(const std::string& path) override;
    Origin origin(const std::string& path) override;
    const std::string& version_of(const std::string& path) override;
    void throw_if_cancelled() const override { progress_->throw_if_cancelled(); }
    const LdCache& ld_cache() override;
    const ApiSets& api_sets() override;

    /// Of what a path leads to, with links followed.
    const os::FileStatus& status(const std::string& path) { return entry(path).status; }
    /// A tidy path by which the host itself opens the same file.
    const std::string& shown_path(const std::string& path);
    /// Empty if it cannot be read.
    std::string read_start(const std::string& path, std::size_t limit);
    const std::vector<Distribution>& distributions(const std::string& site_packages);
    const std::vector<Distribution>& conda_packages(const std::string& environment);

private:
    struct Entry {
        std::string real_path;
        os::FileStatus status;
    };

    using Identity = decltype(os::FileStatus::identity);
    struct IdentityHash {
        std::size_t operator()(const Identity& identity) const { return identity.second; }
    };

    const Entry& entry(const std::string& path);
    Entry resolve(const std::string& path, int& links_left);
    const Strings& names_in(const std::string& folder);
    Origin find_origin(const std::string& real);
    const std::map<std::string, Origin>& owners(const std::string& installation, bool conda);

    std::string root_;
    Values python_variables_;
    std::shared_ptr<const Disk> disk_;
    const Progress never_cancelled_;
    const Progress* progress_ = &never_cancelled_;
    LastingFiles lasting_;
    Memo<std::string, Entry> entries_;
    Memo<std::string, std::string> shown_paths_;
    Memo<std::string, Strings> names_;
    Memo<std::string, Values> names_by_lower_case_;
    Memo<std::string, std::unique_ptr<FolderSet>> folder_sets_;
    Memo<Identity, BinaryPtr, IdentityHash> binaries_;
    Memo<std::string, Origin> origins_;
    Memo<std::string, std::string> versions_;
    Memo<std::string, bool> site_packages_;
    Memo<std::string, std::vector<Distribution>> distributions_;
    Memo<std::string, std::vector<Distribution>> conda_packages_;
    Memo<std::string, std::map<std::string, Origin>> owners_;
    Memo<int, LdCache> ld_cache_;
    Memo<int, ApiSets> api_sets_;
};

}  // namespace triage
