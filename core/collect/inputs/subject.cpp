#include "core/collect/inputs/subject.h"

#include <algorithm>
#include <set>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/formats/archive/archive.h"

namespace triage {
namespace {

bool is_gpu_code_name(std::string_view name) {
    return any_of(Strings{".fatbin", ".cubin", ".ptx"},
                  [name](const std::string& extension) { return paths::has_extension(name, extension); });
}

/// Opening each of an environment's 100,000 source files would take longer than all the rest.
bool may_be_binary(std::string_view path) {
    static const std::set<std::string, std::less<>> never{
        "py",  "pyc", "pyi", "pyx",   "pxd", "h",     "hpp",  "cuh",   "inl",  "c",     "cc",
        "cpp", "cu",  "txt", "md",    "rst", "json",  "yaml", "yml",   "toml", "cmake", "html",
        "js",  "css", "svg", "png",   "jpg", "csv",   "gz",   "npy",   "npz",  "mo",    "a",
        "o",   "lib", "pdb", "debug", "ko",  "typed", "xml",  "proto", "td",   "inc"};
    const std::string_view name = paths::name(path);
    return !contains(name, ".") || !never.contains(lower(name.substr(name.rfind('.') + 1)));
}

bool is_checkable(const Binary& binary) {
    if (binary.elf) {
        const Elf& elf = *binary.elf;
        return !elf.big_endian && (binary.damage || elf.type == Elf::executable || elf.type == Elf::shared);
    }
    return binary.content <= Content::ptx;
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
            if (opened[i] && is_checkable(*opened[i]))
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

bool worth_unpacking(const std::string& path, std::string_view start) {
    return (may_be_binary(path) &&
            (start.starts_with(elf_magic) || start.starts_with("MZ") || is_gpu_code_name(path))) ||
           glob_match_any({"*.dist-info/METADATA", "*.dist-info/RECORD", "*torch/version.py", "info/index.json",
                           "*.manifest", "*pyvenv.cfg"},
                          path);
}

/// Writes the binaries and metadata alone. Links come last, so nothing is ever written through one.
void unpack(const std::string& archive, const std::string& shown, const std::string& folder, const Progress& progress) {
    std::map<std::string, std::string> links;
    read_archive(
        *os::open_file(archive), shown,
        [&](const ArchiveMember& member) {
            if (!member.read) {
                links[member.path] = member.link_target;
                return;
            }
            std::string_view piece = member.read();
            if (!worth_unpacking(member.path, piece))
                return;
            for (os::NewFile file(paths::join(folder, member.path)); !piece.empty(); piece = member.read())
                file.append(piece);
        },
        progress);
    for (const auto& [path, target] : links) {
        progress.throw_if_cancelled();
        os::make_link(paths::join(folder, path), paths::join(folder, target));
    }
}

/// PyInstaller's launcher, where the application lies unpacked beside it.
bool launches_its_folder(HostFiles& files, const std::string& path, const Binary& binary) {
    const std::string folder = paths::parent(path);
    return binary.packer == "PyInstaller" &&
           (files.is_file(folder + "/base_library.zip") || files.is_file(folder + "/_internal/base_library.zip"));
}

[[noreturn]] void refuse(const Binary& binary, const std::string& path) {
    std::string kind = name_of(binary.content);
    if (binary.elf)
        kind = binary.elf->big_endian ? "big-endian" : "object";
    throw Failure("error.content-" + kind, {{"path", path}});
}

}  // namespace

std::string Subject::shown(const std::string& host_path) const {
    if (kind == Kind::archive && paths::is_inside(host_path, folder))
        return os::native_path(path) + "!" + (host_path.size() > folder.size() ? host_path.substr(folder.size()) : "/");
    return os::native_path(host_path);
}

Subject open_subject(HostFiles& files, const std::string& typed_path, const Progress& progress) {
    if (typed_path.empty())
        throw Failure("error.no-such-file", {{"path", "\"\""}});
    const HostFiles::Watch watch(files, progress);
    Subject subject{.path = os::absolute_path(typed_path)};
    // A root may have been named through a link; what lies in it must be spelt as the root is.
    if (const std::string real = paths::join(os::real_path(paths::parent(subject.path)), paths::name(subject.path));
        paths::is_inside(real, files.root()) && !paths::is_inside(subject.path, files.root()))
        subject.path = real;
    if (!files.is_file(subject.path) && !files.is_folder(subject.path)) {
        os::require_file_or_folder(typed_path);
        throw Failure("error.dangling-link", {{"path", typed_path}});
    }

    if (const BinaryPtr binary = files.open(subject.path);
        !binary || launches_its_folder(files, subject.path, *binary)) {
        subject.kind = Subject::Kind::folder;
        subject.folder = binary ? paths::parent(subject.path) : subject.path;
    } else if (binary->content == Content::archive) {
        subject.kind = Subject::Kind::archive;
        subject.unpacked = std::make_shared<os::TemporaryFolder>();
        subject.folder = subject.unpacked->path();
        unpack(files.real_path(subject.path), typed_path, subject.folder, progress);
    } else if (binary->content == Content::text && paths::has_extension(subject.path, ".cl")) {
        subject.kind = Subject::Kind::kernel_source;
        return subject;
    } else if (is_checkable(*binary)) {
        subject.binaries = {subject.path};
    } else if (!is_python_program(subject.path)) {
        refuse(*binary, typed_path);
    }

    subject.python = find_python_context(files, subject.folder.empty() ? subject.path : subject.folder);
    if (subject.kind == Subject::Kind::file && is_python_program(subject.path) && subject.python) {
        subject.kind = Subject::Kind::folder;
        subject.folder = subject.python->prefix;
        FolderScan(files, subject, progress).run(subject.python->site_packages);
    } else if (subject.kind != Subject::Kind::file) {
        FolderScan(files, subject, progress).run({subject.folder});
        subject.requirements = read_conda_requirements(files, subject.folder);
    } else if (subject.binaries.empty()) {
        refuse(*files.open(subject.path), typed_path);
    }
    if (subject.binaries.empty() && !subject.python)
        throw Failure(subject.unreadable.empty() ? "error.no-binaries" : "error.no-permission",
                      {{"path", subject.unreadable.empty() ? typed_path : subject.unreadable.front()}});
    return subject;
}

}  // namespace triage
