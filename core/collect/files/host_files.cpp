#include "core/collect/files/host_files.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/base/version.h"
#include "core/collect/files/ld_config.h"
#include "core/formats/binary/fingerprints.h"
#include "core/knowledge/libraries.h"
#include "core/loader/load.h"
#include "core/os/system.h"

namespace triage {
namespace {

constexpr int most_links = 40;
constexpr std::size_t longest_path = 4096;
constexpr std::size_t longest_text = std::size_t{16} << 20;
constexpr std::size_t most_matches = 4096;

bool is_top(const std::string& path) {
    return paths::parent(path) == path || !contains(path, "/");
}

}  // namespace

std::string HostFiles::to_host(std::string_view target_path, Platform platform) {
    if (platform != Platform::windows) {
        if (root_.empty())
            return os::is_windows ? "" : std::string(target_path);
        return root_ + std::string(target_path);
    }
    std::string path = paths::with_slashes(target_path);
    if (path.size() > 3 && path.ends_with('/'))
        path.pop_back();
    if (!paths::has_drive(path))
        return path.starts_with('/') ? path : "";
    if (!root_.empty() && lower(path[0]) == 'c')
        return paths::join(root_, paths::normalise(path).substr(3));
    if (os::is_windows)
        return root_.empty() ? path : "";
    // Wine shows the host as Z:.
    return lower(path[0]) == 'z' && root_.empty() ? path.substr(2) : "";
}

std::string HostFiles::to_target(const std::string& path, Platform platform) {
    const std::string tidy =
        real_path(paths::normalise(path)) == real_path(path) ? paths::normalise(path) : real_path(path);
    if (!paths::is_inside(tidy, root_))
        return os::native_path(tidy);
    const std::string inside = tidy.size() > root_.size() ? tidy.substr(root_.size()) : "/";
    return platform == Platform::windows ? "C:" + paths::with_backslashes(inside) : inside;
}

const HostFiles::Entry& HostFiles::entry(const std::string& path) {
    throw_if_cancelled();
    return entries_.get(path, [&] {
        if (path.empty() || path.size() > longest_path)
            return Entry{path};
        if (is_top(path) || path == root_)
            return Entry{path, disk_->status(path, os::Links::follow)};
        // The folder's answer is shared by all its files.
        const Entry& folder = entry(paths::parent(path));
        if (folder.status.kind != os::FileKind::folder && !(os::is_windows && path.starts_with("//")))
            return Entry{path};
        const std::string name = path.substr(path.rfind('/') + 1);
        // /lib and /usr/lib are mostly one folder, and the loader tries both.
        if (!os::is_windows && folder.real_path != paths::parent(path) && !name.empty())
            return entry(paths::join(folder.real_path, name));
        int links_left = most_links;
        return resolve(folder.real_path + "/" + name, links_left);
    });
}

/// Resolves the last component of a path whose folder is free of links.
HostFiles::Entry HostFiles::resolve(const std::string& path, int& links_left) {
    const std::string folder = paths::parent(path);
    const std::string name = path.substr(path.rfind('/') + 1);
    std::string current = folder;
    if (name == "..")
        current = folder == root_ ? folder : paths::parent(folder);
    else if (!name.empty() && name != ".")
        current = paths::join(folder, name);
    const os::FileStatus own = disk_->status(current, os::Links::stop);
    const auto target = own.kind == os::FileKind::link ? disk_->link_target(current) : std::nullopt;
    if (!target)
        return {current, own};
    if (--links_left < 0)
        return {current, {.kind = os::FileKind::loop}};
    if (os::is_windows && !disk_->is_image())
        return paths::is_inside(current, root_) && !paths::is_inside(*target, root_)
                   ? Entry{current}
                   : Entry{*target, os::status(*target)};

    Entry reached{folder, {.kind = os::FileKind::folder}};
    if (target->starts_with('/'))
        reached.real_path = paths::is_inside(current, root_) ? root_ : "/";
    for (const std::string& part : split(*target, "/")) {
        if (reached.status.kind != os::FileKind::folder)
            return {current};
        reached = resolve(reached.real_path + "/" + part, links_left);
    }
    return reached;
}

const std::string& HostFiles::shown_path(const std::string& path) {
    return shown_paths_.get(path, [&] {
        const Entry& found = entry(path);
        std::string tidy = paths::normalise(path);
        if (tidy == found.real_path || (tidy == path && root_.empty()) || found.status.kind == os::FileKind::absent)
            return tidy;
        return disk_->status(tidy, os::Links::follow).identity == found.status.identity ? tidy : found.real_path;
    });
}

BinaryPtr HostFiles::open(const std::string& path) {
    const Entry& found = entry(path);
    if (found.status.kind != os::FileKind::file)
        return nullptr;
    return binaries_.get(found.status.identity, [&]() -> BinaryPtr {
        try {
            const std::shared_ptr<const ByteSource> file = disk_->open_file(found.real_path);
            const auto lasting = LastingFiles::lasting(file, disk_, found.real_path, found.status);
            BinaryPtr binary = read_binary(*file, paths::name(path), *progress_, lasting);
            lasting_.release(lasting);
            return binary;
        } catch (const Failure&) {
            auto unreadable = std::make_shared<Binary>();
            unreadable->content = Content::unreadable;
            return unreadable;
        }
    });
}

const Strings& HostFiles::names_in(const std::string& folder) {
    return names_.get(real_path(folder), [&] {
        Strings names;
        if (const auto entries = is_folder(folder) ? disk_->list_folder(real_path(folder)) : std::nullopt) {
            for (const os::FolderEntry& item : *entries)
                names.push_back(item.name);
        }
        return names;
    });
}

std::string HostFiles::match_case(const std::string& path) {
    if (os::is_windows || path.size() > longest_path || is_top(path) || entry(path).status.kind != os::FileKind::absent)
        return path;
    const std::string folder = match_case(paths::parent(path));
    const Values& names = names_by_lower_case_.get(real_path(folder), [&] {
        Values index;
        for (const std::string& name : names_in(folder))
            index.emplace(lower(name), name);
        return index;
    });
    const std::string name = path.substr(path.rfind('/') + 1);
    const auto found = names.find(lower(name));
    return paths::join(folder, found != names.end() ? found->second : name);
}

Strings HostFiles::expand(const std::string& pattern) {
    if (!contains(pattern, "*") || is_top(pattern))
        return entry(pattern).status.kind == os::FileKind::absent ? Strings() : Strings{pattern};
    const std::string last = pattern.substr(pattern.rfind('/') + 1);
    Strings matches;
    for (const std::string& folder : expand(paths::parent(pattern))) {
        if (!contains(last, "*") && entry(paths::join(folder, last)).status.kind != os::FileKind::absent)
            matches.push_back(paths::join(folder, last));
        if (!contains(last, "*"))
            continue;
        const std::string wanted = lower(last);
        for (const std::string& name : names_in(folder)) {
            if (matches.size() < most_matches && glob_match(wanted, lower(name)))
                matches.push_back(paths::join(folder, name));
        }
    }
    return matches;
}

const Strings& HostFiles::folders_that_may_hold(const std::string& pattern, std::string_view name) {
    const auto& folders = folder_sets_.get(pattern, [&] {
        Strings matches;
        // Patterns such as site-packages/*/lib differ in their last part from one question to the next.
        if (const std::string_view last = paths::name(pattern);
            !is_top(pattern) && contains(pattern, "*") && !contains(last, "*")) {
            for (const std::string& folder : folders_that_may_hold(paths::parent(pattern), last))
                matches.push_back(paths::join(folder, last));
        } else {
            matches = expand(pattern);
        }
        std::erase_if(matches, [this](const std::string& path) { return !is_folder(path); });
        return std::make_unique<FolderSet>(std::move(matches));
    });
    return folders->that_may_hold(name, [this](const std::string& folder) {
        const Strings& names = names_in(folder);
        // A folder may let its files be opened and yet not be listed.
        const std::string real = real_path(folder);
        return names.empty() && !disk_->list_folder(real) && os::is_folder(real + "/.") ? nullptr : &names;
    });
}

std::string HostFiles::read_text(const std::string& path) {
    return read_start(path, longest_text);
}

std::string HostFiles::read_start(const std::string& path, std::size_t limit) {
    return is_file(path) ? disk_->read_text(real_path(path), limit).value_or("") : "";
}

const std::vector<Distribution>& HostFiles::distributions(const std::string& site_packages) {
    return distributions_.get(real_path(site_packages), [&] { return read_distributions(*this, site_packages); });
}

const std::vector<Distribution>& HostFiles::conda_packages(const std::string& environment) {
    return conda_packages_.get(real_path(environment), [&] { return read_conda_packages(*this, environment); });
}

const std::map<std::string, Origin>& HostFiles::owners(const std::string& installation, bool conda) {
    return owners_.get(installation, [&] {
        std::map<std::string, Origin> by_path;
        for (const Distribution& package : conda ? conda_packages(installation) : distributions(installation)) {
            for (const std::string& file : package.binaries)
                by_path.emplace(paths::join(installation, file), Origin{package.name, package.version});
        }
        return by_path;
    });
}

Origin HostFiles::origin(const std::string& path) {
    const std::string& real = entry(path).real_path;
    return origins_.get(real, [&] { return find_origin(real); });
}

const std::string& HostFiles::version_of(const std::string& path) {
    return versions_.get(path, [&] {
        const std::string_view name = paths::name(path);
        // A copy that is only shadowed may be a gigabyte of GPU code, none of which tells its version.
        if (!contains(name, ".so") || is_cuda_runtime(name) || !is_file(path))
            return library_version(*this, path, open(path).get());
        Binary part;
        try {
            if (name.starts_with("libcudnn_"))
                part.version = read_cudnn_part_version(*disk_->open_file(real_path(path)));
        } catch (const Failure&) {
            // Its name is all that is known, then.
        }
        return library_version(*this, path, &part);
    });
}

Origin HostFiles::find_origin(const std::string& real) {
    for (std::string folder = paths::parent(real); !is_top(folder); folder = paths::parent(folder)) {
        const bool conda = is_folder(folder + "/conda-meta");
        if (conda || site_packages_.get(folder, [&] { return is_site_packages(*this, folder); })) {
            if (Origin owner = value_of(owners(folder, conda), real); !owner.name.empty() || conda)
                return owner;
        }
        const std::string name = lower(paths::name(folder));
        if (glob_match("cuda-*.*", name) ||
            (name.starts_with('v') && lower(paths::name(paths::parent(folder))) == "cuda"))
            return {"CUDA Toolkit", Version(name.substr(name.starts_with('v') ? 1 : 5)).text()};
    }
    return {};
}

const LdCache& HostFiles::ld_cache() {
    return ld_cache_.get(0, [this] {
        LdCache cache(read_text(to_host("/etc/ld.so.cache", Platform::gnu_linux)));
        if (disk_->is_image())
            add_configured_libraries(*this, cache);
        return cache;
    });
}

const ApiSets& HostFiles::api_sets() {
    return api_sets_.get(0, [this] {
        const std::string windows = root_.empty() && os::is_windows ? os::variable("SYSTEMROOT") : "C:/Windows";
        const std::string path = match_case(to_host(windows + "/System32/apisetschema.dll", Platform::windows));
        const BinaryPtr schema = open(path);
        const Section* section = schema && schema->pe ? section_named(schema->pe->sections, ".apiset") : nullptr;
        const std::string bytes = section != nullptr ? read_text(path) : "";
        return section != nullptr && section->offset < bytes.size()
                   ? ApiSets(std::string_view(bytes).substr(section->offset, section->size))
                   : ApiSets();
    });
}

}  // namespace triage
