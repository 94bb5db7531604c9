#include "core/collect/inputs/folder_scan.h"

#include <algorithm>
#include <set>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/collect/inputs/false_libraries.h"
#include "core/collect/inputs/nested_archives.h"

namespace triage {
namespace {

/// Caches, a file system's own folder that only root may read, and the other environments of a conda installation.
bool is_passed_over(std::string_view folder, bool conda) {
    return folder == "__pycache__" || folder == ".git" || folder == "lost+found" ||
           (conda && (folder == "pkgs" || folder == "envs"));
}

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
            else
                note_other_file(candidates_[i], opened[i]);
        }
        for (const std::string& path : inner_links_) {
            // A target with a library's name speaks for itself.
            if (!files_.is_file(path) || !promises_code(files_.real_path(path)))
                note_other_file(path, files_.open(path));
        }
        for (const std::string& path : archives_with_code(files_, archives_, progress_))
            subject_.unread.push_back({path, UnreadCause::nested_archive});
        std::ranges::sort(subject_.unread, {}, &UnreadFile::path);
    }

private:
    void note_other_file(const std::string& path, const BinaryPtr& file) {
        const os::FileKind kind = file ? os::FileKind::file : files_.status(path).kind;
        if (file ? file->content == Content::unreadable : kind == os::FileKind::denied) {
            subject_.unread.push_back({path, UnreadCause::denied});
        } else if (!promises_code(path)) {
            if (file && is_nested_archive(path, file->content))
                archives_.push_back(path);
        } else if (file) {
            if (const auto cause = why_not_code(files_, path, file->content);
                cause && false_libraries_.insert(files_.real_path(path)).second)
                subject_.unread.push_back({path, *cause});
        } else if (kind == os::FileKind::absent || kind == os::FileKind::loop) {
            if (auto link = dangling_link(files_, subject_, path))
                subject_.unread.push_back(std::move(*link));
        }
    }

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
                subject_.unread.push_back({folder, UnreadCause::denied});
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
            if (entry.kind == os::FileKind::folder && !is_passed_over(entry.name, conda))
                waiting.push_back(paths::join(folder, entry.name));
            else if (entry.kind == os::FileKind::file && worth_opening(entry.name))
                candidates_.push_back(paths::join(folder, entry.name));
            else if (entry.kind == os::FileKind::link &&
                     (has_library_name(entry.name) || has_gpu_code_name(entry.name)))
                add_link(paths::join(folder, entry.name));
        }
        std::reverse(waiting.begin() + static_cast<std::ptrdiff_t>(first_waiting), waiting.end());
    }

    /// Some installers link every file to a cache elsewhere; those links stand for their files.
    void add_link(const std::string& path) {
        const bool leads_out = !paths::is_inside(files_.real_path(path), files_.real_path(subject_.folder));
        (leads_out ? candidates_ : inner_links_).push_back(path);
        if (!leads_out)
            subject_.links.push_back(path);
    }

    HostFiles& files_;
    Subject& subject_;
    const Progress& progress_;
    Strings candidates_;
    Strings inner_links_;
    Strings archives_;
    std::set<std::string> false_libraries_;  ///< Real paths, so that a file with several names is listed once.
    std::size_t entry_count_ = 0;
};

}  // namespace

void scan_folders(HostFiles& files, const Strings& folders, Subject& subject, const Progress& progress) {
    FolderScan(files, subject, progress).run(folders);
}

Subject with_folder_contents(HostFiles& files, Subject subject, const Progress& progress) {
    subject.python = find_python_context(files, subject.folder);
    subject.requirements = read_conda_requirements(files, subject.folder);
    scan_folders(files, {subject.folder}, subject, progress);
    return subject;
}

}  // namespace triage
