#include "core/collect/inputs/folder_scan.h"

#include <algorithm>
#include <set>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"

namespace triage {
namespace {

class FolderScan {
public:
    FolderScan(HostFiles& files, Subject& subject, const Progress& progress)
        : files_(files), subject_(subject), progress_(progress) {}

    void run(const Strings& folders) {
        for (const std::string& folder : folders)
            walk(folder);
        std::vector<BinaryPtr> opened(candidates_.size());
        parallel_for(candidates_.size(), [&](std::size_t i) {
            progress_.throw_if_cancelled();
            progress_.report("stage.reading", paths::name(candidates_[i]), i, candidates_.size());
            opened[i] = files_.open(candidates_[i]);
        });
        std::set<const Binary*> seen;
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            if (opened[i] && opened[i]->is_checkable())
                (seen.insert(opened[i].get()).second ? subject_.binaries : subject_.links).push_back(candidates_[i]);
            else if (opened[i] && opened[i]->content == Content::unreadable)
                subject_.unreadable.push_back(candidates_[i]);
        }
    }

private:
    /// Links to folders are not followed, so loops cannot arise and nothing is seen twice.
    void walk(const std::string& top) {
        for (Strings waiting{top}; !waiting.empty();) {
            progress_.throw_if_cancelled();
            const std::string folder = std::move(waiting.back());
            waiting.pop_back();
            progress_.report("stage.listing", folder);
            const auto entries = os::list_folder(files_.real_path(folder));
            if (!entries && folder == top)
                throw Failure("error.no-permission", {{"path", os::native_path(top)}});
            if (!entries)
                subject_.unreadable.push_back(folder);
            else
                sort_entries(folder, *entries, waiting);
        }
    }

    void sort_entries(const std::string& folder, const std::vector<os::FolderEntry>& entries, Strings& waiting) {
        if ((entry_count_ += entries.size()) > most_folder_entries)
            throw Failure("error.folder-too-large", {{"path", subject_.path}, {"limit", grouped(most_folder_entries)}});
        const bool conda = any_of(entries, [](const os::FolderEntry& entry) { return entry.name == "conda-meta"; });
        const std::size_t first_waiting = waiting.size();
        for (const os::FolderEntry& entry : entries) {
            const bool other_environments = conda && (entry.name == "pkgs" || entry.name == "envs");
            if (entry.kind == os::FileKind::folder && entry.name != "__pycache__" && entry.name != ".git" &&
                !other_environments)
                waiting.push_back(paths::join(folder, entry.name));
            else if (entry.kind == os::FileKind::file && may_be_binary(entry.name))
                candidates_.push_back(paths::join(folder, entry.name));
            else if (entry.kind == os::FileKind::link && has_library_name(entry.name))
                add_link(paths::join(folder, entry.name));
        }
        std::reverse(waiting.begin() + static_cast<std::ptrdiff_t>(first_waiting), waiting.end());
    }

    /// Some installers link every file to a cache elsewhere; those links stand for their files.
    void add_link(const std::string& path) {
        const bool leads_out = !paths::is_inside(files_.real_path(path), files_.real_path(subject_.folder));
        (leads_out ? candidates_ : subject_.links).push_back(path);
    }

    HostFiles& files_;
    Subject& subject_;
    const Progress& progress_;
    Strings candidates_;
    std::size_t entry_count_ = 0;
};

}  // namespace

void scan_folders(HostFiles& files, const Strings& folders, Subject& subject, const Progress& progress) {
    FolderScan(files, subject, progress).run(folders);
}

Subject with_folder_contents(HostFiles& files, Subject subject, const Progress& progress) {
    subject.python = find_python_context(files, subject.folder);
    scan_folders(files, {subject.folder}, subject, progress);
    subject.requirements = read_conda_requirements(files, subject.folder);
    return subject;
}

}  // namespace triage
