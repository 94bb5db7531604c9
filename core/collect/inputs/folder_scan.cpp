#include "core/collect/inputs/folder_scan.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <unordered_set>

#include "core/base/containers.h"
#include "core/base/large_pages.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/collect/inputs/false_libraries.h"
#include "core/collect/inputs/nested_archives.h"
#include "core/collect/python/projects.h"
#include "core/collect/python/search_path.h"

namespace triage {
namespace {

/// Caches, metadata, a file system's own folder that only root may read, and the other environments of a conda
/// installation.
bool is_passed_over(std::string_view folder, bool conda) {
    return folder == "__pycache__" || folder == ".git" || folder == "lost+found" || folder.ends_with(".dist-info") ||
           (conda && (folder == "pkgs" || folder == "envs"));
}

/// A folder's own files come before those of its subfolders.
bool comes_before(std::string_view a, std::string_view b) {
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    const auto key = [same](std::string_view path) {
        return std::pair(contains(path.substr(same), "/"), before(path.substr(same), "/"));
    };
    return key(a) < key(b);
}

class FolderScan {
public:
    FolderScan(HostFiles& files, Subject& subject, const Progress& progress)
        : files_(files), subject_(subject), progress_(progress) {}

    void run(const Strings& folders, const Strings& left_out) {
        for (const std::string& folder : left_out)
            listed_.insert(files_.real_path(folder));
        for (const std::string& folder : folders)
            walk(folder);
        std::ranges::sort(candidates_, comes_before);
        const std::vector<BinaryPtr> opened = open_candidates();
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
        for (const std::string& path : archives_with_code(files_, archives_, in_archive(), progress_))
            subject_.unread.push_back({path, UnreadCause::nested_archive});
        std::ranges::sort(subject_.unread, {}, &UnreadFile::path);
    }

private:
    /// The largest come first, so that no core is left alone with one at the end.
    std::vector<BinaryPtr> open_candidates() {
        std::vector<std::pair<std::uint64_t, std::size_t>> by_size(candidates_.size());
        parallel_for(by_size.size(), [&](std::size_t i) { by_size[i] = {files_.status(candidates_[i]).size, i}; });
        std::ranges::sort(by_size, std::greater());
        std::vector<BinaryPtr> opened(candidates_.size());
        parallel_for(by_size.size(), [&](std::size_t done) {
            const std::size_t i = by_size[done].second;
            progress_.throw_if_cancelled();
            progress_.report("stage.reading", paths::name(candidates_[i]), done, candidates_.size());
            opened[i] = files_.open(candidates_[i]);
        });
        return opened;
    }

    bool in_archive() const { return subject_.kind == Subject::Kind::archive; }

    /// Nothing imports what conda's tools keep in the environment.
    bool is_beside_packages(const std::string& path) const {
        return subject_.whole_environment && paths::is_inside(path, subject_.python->prefix) &&
               !contains(path, "-packages/");
    }

    void note_other_file(const std::string& path, const BinaryPtr& file) {
        const os::FileKind kind = file ? os::FileKind::file : files_.status(path).kind;
        if (file ? file->content == Content::unreadable : kind == os::FileKind::denied) {
            subject_.unread.push_back({path, UnreadCause::denied});
        } else if (!promises_code(path)) {
            if (file && is_nested_archive(path, file->content, in_archive()) && !is_beside_packages(path))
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

    struct Folder {
        std::string path;
        std::string real_path;
        int source_count = 0;
    };

    /// One level at a time, whose folders are listed side by side.
    void walk(const std::string& top) {
        for (std::vector<Folder> waiting{{top, files_.real_path(top)}}; !waiting.empty();) {
            std::vector<Folder> level = std::exchange(waiting, {});
            std::erase_if(level, [this](const Folder& folder) { return !listed_.insert(folder.real_path).second; });
            std::vector<std::optional<std::vector<os::FolderEntry>>> entries(level.size());
            parallel_for(level.size(), [&](std::size_t i) {
                progress_.throw_if_cancelled();
                progress_.report("stage.listing", level[i].path);
                entries[i] = list(level[i]);
            });
            for (std::size_t i = 0; i < level.size(); ++i) {
                const auto& listed = entries[i];
                if (!listed && level[i].path == top)
                    throw Failure("error.no-permission", {{"path", os::native_path(top)}});
                if (!listed)
                    subject_.unread.push_back({level[i].path, UnreadCause::denied});
                else
                    sort_entries(level[i], *listed, waiting);
            }
        }
    }

    /// Without the files whose names rule out code.
    std::optional<std::vector<os::FolderEntry>> list(Folder& folder) {
        auto entries = files_.disk().list_folder(folder.real_path);
        if (!entries)
            return entries;
        if ((entry_count_ += entries->size()) > most_folder_entries)
            throw Failure("error.folder-too-large", {{"path", subject_.path}, {"limit", grouped(most_folder_entries)}});
        std::erase_if(*entries, [&folder](const os::FolderEntry& entry) {
            const bool is_source = entry.name.ends_with(".py");
            folder.source_count += static_cast<int>(is_source);
            return entry.kind == os::FileKind::file &&
                   (is_source || entry.name.ends_with(".h") || !worth_opening(entry.name));
        });
        return entries;
    }

    /// What a package carries is a part of that package, even a whole Python.
    bool is_other_environment(const std::string& folder, const std::vector<os::FolderEntry>& entries) {
        const auto is_sign = [](const os::FolderEntry& entry) {
            return entry.name == "pyvenv.cfg" || entry.name == "conda-meta" || entry.name == "python.exe";
        };
        return subject_.takes_others && any_of(entries, is_sign) && folder != subject_.folder &&
               !(subject_.python && paths::is_inside(folder, subject_.python->prefix)) &&
               !(subject_.python && folder == subject_.python->prefix) && !contains(folder, "-packages/") &&
               is_environment(files_, folder);
    }

    void sort_entries(const Folder& folder, const std::vector<os::FolderEntry>& entries, std::vector<Folder>& waiting) {
        if (is_other_environment(folder.path, entries))
            return subject_.others.push_back(folder.path);
        if (folder.source_count > 0 && !is_among_headers(after(folder.path, "-packages/")))
            subject_.source_counts[folder.path] = folder.source_count;
        const bool conda = any_of(entries, [](const os::FolderEntry& entry) { return entry.name == "conda-meta"; });
        // A framework's tree of C++ headers is half of its files. Without an __init__.py it is no part of the package.
        const bool holds_headers = folder.source_count == 0 && folder.path.ends_with("/include") &&
                                   is_among_headers(after(folder.path, "-packages/"));
        // The kernels that a package's own tests load say nothing of the package.
        const bool holds_samples = contains(std::string(after(folder.path, "-packages/")) + "/", "/tests/") &&
                                   !contains(after(subject_.path, "-packages/"), "/tests");
        for (const os::FolderEntry& entry : entries) {
            if (holds_samples && has_gpu_code_name(entry.name))
                continue;
            const std::string path = paths::join(folder.path, entry.name);
            if (entry.kind == os::FileKind::folder && !holds_headers && !is_passed_over(entry.name, conda))
                waiting.push_back({path, paths::join(folder.real_path, entry.name)});
            else if (entry.kind == os::FileKind::file)
                candidates_.push_back(path);
            else if (entry.kind == os::FileKind::link && is_linked_package(folder.path, path))
                waiting.push_back({path, files_.real_path(path)});
            else if (entry.kind == os::FileKind::link &&
                     (has_library_name(entry.name) || has_gpu_code_name(entry.name)))
                add_link(path);
        }
    }

    /// Other links to folders are not followed, as they may lead anywhere.
    bool is_linked_package(const std::string& folder, const std::string& path) {
        if (!subject_.python)
            return false;
        const Strings& sites = subject_.python->search_path;
        return (has(sites, folder) || has(sites, paths::parent(folder))) && files_.is_folder(path) &&
               !paths::is_inside(files_.real_path(folder), files_.real_path(path));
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
    std::set<std::string> false_libraries_;   ///< Real paths, so that a file with several names is listed once.
    std::unordered_set<std::string> listed_;  ///< Real paths, so that nothing is seen twice.
    std::atomic<std::size_t> entry_count_ = 0;
};

void scan(HostFiles& files, Subject& subject, const Strings& folders, const Strings& left_out,
          const Progress& progress) {
    if (!subject.whole_environment || !subject.python)
        return FolderScan(files, subject, progress).run(folders, left_out);
    // One large RECORD takes about as long to read as the folders take to list.
    const std::string site = subject.python->site_packages.front();
    parallel_for(2, [&](std::size_t task) {
        expect_large_heap();
        if (task == 0)
            return FolderScan(files, subject, progress).run(folders, left_out);
        files.distributions(site);
    });
}

}  // namespace

Subject with_folder_contents(HostFiles& files, Subject subject, const Progress& progress) {
    subject.python = find_python_context(files, subject.folder);
    subject.requirements = read_conda_requirements(files, subject.folder);
    Strings others = subject.python ? Strings() : environments_of_project(files, subject.folder);
    if (!others.empty()) {
        subject.python = find_python_context(files, others.front());
        subject.whole_environment = true;
        others.erase(others.begin());
    }
    Strings folders{subject.folder};
    if (subject.python) {
        subject.whole_environment =
            subject.whole_environment || paths::is_inside(subject.python->site_packages.front(), subject.folder);
        append(folders, subject.whole_environment ? importable_folders(files, *subject.python) : Strings());
    }
    for (const std::string& other : others) {
        if (subject.takes_others)
            subject.others.push_back(other);
        else
            subject.unread.push_back({other, UnreadCause::other_environment});
    }
    scan(files, subject, folders, others, progress);
    return subject;
}

Subject with_plain_contents(HostFiles& files, Subject subject, const Progress& progress) {
    FolderScan(files, subject, progress).run({subject.folder}, {});
    return subject;
}

Subject with_all_packages(HostFiles& files, Subject subject, const Progress& progress) {
    const PythonContext python = subject.python.value_or(PythonContext());
    subject.folder = python.prefix;
    subject.whole_environment = true;
    scan(files, subject, importable_folders(files, python), {}, progress);
    return subject;
}

}  // namespace triage
