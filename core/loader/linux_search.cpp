#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/loader/linux_loader.h"

namespace triage {
namespace {

std::string triplet_of(const std::string& machine) {
    static const Values triplets{{"x86-64", "x86_64-linux-gnu"},     {"x86", "i386-linux-gnu"},
                                 {"arm64", "aarch64-linux-gnu"},     {"arm", "arm-linux-gnueabihf"},
                                 {"ppc64", "powerpc64le-linux-gnu"}, {"riscv", "riscv64-linux-gnu"},
                                 {"x32", "x86_64-linux-gnux32"}};
    return value_of(triplets, machine);
}

std::string musl_loader_of(const Elf& elf, std::string_view triplet) {
    if (contains(elf.interpreter, "ld-musl-"))
        return elf.interpreter;
    const bool needs_musl =
        any_of(elf.needed, [](const std::string& name) { return name == "libc.so" || name.starts_with("libc.musl-"); });
    return needs_musl && elf.interpreter.empty() ? "/lib/ld-musl-" + std::string(before(triplet, "-")) + ".so.1" : "";
}

bool is_part_of_musl(std::string_view name) {
    return glob_match_any({"libc.*", "libpthread.*", "librt.*", "libm.*", "libdl.*", "libutil.*", "libxnet.*"}, name);
}

/// $NAME counts only where no further letter of a name follows.
std::string replace_token(const std::string& text, const std::string& token, const std::string& value) {
    std::string result = replace_all(text, "${" + token + "}", value);
    for (std::size_t at = 0; (at = result.find("$" + token, at)) != std::string::npos; ++at) {
        const char next = result.c_str()[at + token.size() + 1];
        if (!is_alphanumeric(next) && next != '_') {
            result.replace(at, token.size() + 1, value);
            at += value.size() - 1;
        }
    }
    return result;
}

}  // namespace

LinuxLoader::LinuxLoader(FileSystem& files, const std::string& path, const BinaryPtr& binary,
                         const LoadSetting& setting)
    : GraphBuilder(files, path, binary, setting),
      elf_(elf_of(root)),
      memo_(setting.memo != nullptr ? *setting.memo : own_memo_),
      triplet_(triplet_of(binary->machine)),
      privileged_(elf_.is_program() && files.is_privileged(path)) {
    load_.system_seen = !setting.foreign;
    musl_loader_ = musl_loader_of(elf_, triplet_);
    if (!privileged_)
        library_path_ = folders_in(variable("LD_LIBRARY_PATH"), musl_loader_.empty() ? ":;" : ":\n", origin_of(root));

    Strings defaults{"/lib/" + triplet_,
                     "/usr/lib/" + triplet_,
                     elf_.wide ? "/lib64" : "/lib32",
                     elf_.wide ? "/usr/lib64" : "/usr/lib32",
                     "/lib",
                     "/usr/lib"};
    if (!musl_loader_.empty()) {
        const std::string list = files.to_host(
            "/etc/" + std::string(before(paths::name(musl_loader_), ".so")) + ".path", Platform::gnu_linux);
        defaults =
            files.is_file(list) ? words(files.read_text(list), ":\n") : Strings{"/lib", "/usr/local/lib", "/usr/lib"};
    }
    for (const std::string& folder : defaults) {
        if (std::string host = files.to_host(folder, Platform::gnu_linux); files.is_folder(host))
            default_folders_.push_back(std::move(host));
    }
}

void LinuxLoader::start() {
    const std::string& interpreter = musl_loader_.empty() ? elf_.interpreter : musl_loader_;
    if (interpreter.empty() && elf_.needed.empty())
        return;
    if (!interpreter.empty()) {
        const std::string path = expand(interpreter, origin_of(root));
        const int object = request_from(std::string(paths::name(interpreter)), root, EdgeKind::needed,
                                        {{paths::parent(path), SearchRule::interpreter, path}});
        alias(interpreter, object);
    }
    if (!privileged_) {
        for (const std::string& name : words(variable("LD_PRELOAD"), " :"))
            preload(name);
    }
    for (const std::string& name :
         words(files_.read_text(files_.to_host("/etc/ld.so.preload", Platform::gnu_linux)), " :\t\n"))
        preload(name);
}

/// ld.so only complains about a preload that it cannot use.
void LinuxLoader::preload(const std::string& name) {
    std::vector<Candidate> places = candidates(name, root);
    const bool usable = any_of(places, [this](const Candidate& place) {
        const BinaryPtr binary = files_.open(place.path);
        return binary && judge(*binary) == AttemptOutcome::chosen;
    });
    for (Candidate& place : places)
        place.rule = SearchRule::preload;
    if (usable && !known(name))
        request_from(std::string(paths::name(name)), root, EdgeKind::needed, places);
}

void LinuxLoader::loaded(int object) {
    if (musl_loader_.empty() && !elf_of(object).soname.empty())
        alias(elf_of(object).soname, object);
}

void LinuxLoader::request_imports(int object, EdgeKind kind) {
    if (kind != EdgeKind::needed)
        return;
    for (const std::string& name : elf_of(object).needed)
        request(!musl_loader_.empty() && is_part_of_musl(name) ? musl_loader_ : name, object, kind);
}

std::string LinuxLoader::origin_of(int object) {
    return paths::parent(object == root && elf_.is_program() ? files_.real_path(load_.path) : path_of(object));
}

/// A path of the target, with its tokens replaced, as a path of the host.
std::string LinuxLoader::expand(std::string item, const std::string& origin) {
    const bool from_origin = item.starts_with("$ORIGIN") || item.starts_with("${ORIGIN}");
    if (contains(item, "$")) {
        const bool multiarch = files_.is_folder(files_.to_host("/usr/lib/" + triplet_, Platform::gnu_linux));
        const std::string classic_lib = elf_.wide ? "lib64" : "lib";
        item = replace_token(item, "LIB", multiarch ? "lib/" + triplet_ : classic_lib);
        item = replace_token(item, "PLATFORM", std::string(before(triplet_, "-")));
        item = replace_token(item, "ORIGIN", origin);
    }
    if (from_origin)
        return item;
    return item.starts_with('/') ? files_.to_host(item, Platform::gnu_linux)
                                 : paths::join(setting_.current_folder, item);
}

Strings LinuxLoader::folders_in(const std::string& list, std::string_view separators, const std::string& origin) {
    constexpr std::size_t most_folders = 1024;
    const bool musl = !musl_loader_.empty();
    Strings folders;
    if (list.empty() || (musl && contains(replace_token(list, "ORIGIN", "."), "$")))
        return folders;
    for (const std::string& item : split(list, separators)) {
        if (!(item.empty() && musl) && !(privileged_ && contains(item, "ORIGIN")) && folders.size() < most_folders)
            add_unique(folders, expand(item, origin));
    }
    return folders;
}

/// glibc searched "tls" and the machine's name until 2.37; 2.38 is the first release that its symbol versions show.
bool LinuxLoader::searches_legacy_folders() {
    return !any_of(default_folders_, [this](const std::string& folder) {
        const BinaryPtr libc = files_.open(paths::join(folder, "libc.so.6"));
        return libc && libc->elf && libc->elf->symbols.defines_version("GLIBC_2.38");
    });
}

/// The subfolders of a folder that glibc tries before it.
Strings LinuxLoader::subfolders_of(const std::string& folder) {
    Strings found;
    if (!musl_loader_.empty() || folder.empty())
        return found;
    if (const std::string levels = paths::join(folder, "glibc-hwcaps"); files_.is_folder(levels)) {
        for (const std::string& level : setting_.hardware_levels)
            found.push_back(paths::join(levels, level));
    }
    const std::string machine(before(triplet_, "-"));
    for (const std::string& legacy : {"tls/" + machine, std::string("tls"), machine}) {
        if (files_.is_folder(paths::join(folder, legacy)) && searches_legacy_folders())
            found.push_back(paths::join(folder, legacy));
    }
    return found;
}

void LinuxLoader::add_folders(std::vector<Candidate>& places, const Strings& folders, SearchRule rule,
                              const std::string& name) {
    for (const std::string& folder : folders) {
        const auto [known, is_new] = subfolders_.try_emplace(folder);
        if (is_new)
            known->second = subfolders_of(folder);
        for (const std::string& subfolder : known->second)
            places.push_back({subfolder, rule, paths::join(subfolder, name)});
        if (!folder.empty())
            places.push_back({folder, rule, paths::join(folder, name)});
    }
}

/// Every load in an environment searches the same long lists for the same names, and mostly in vain.
void LinuxLoader::add_run_path(std::vector<Candidate>& places, const std::string& list, const std::string& origin,
                               SearchRule rule, const std::string& name) {
    if (privileged_ || !musl_loader_.empty() || !setting_.added_file.first.empty())
        return add_folders(places, folders_in(list, ":", origin), rule, name);
    RunPath*& known = run_paths_[{&list, origin}];
    if (known == nullptr) {
        const std::lock_guard lock(memo_.mutex);
        known = &memo_.run_paths[triplet_ + '\0' + origin + '\0' + list];
    }
    RunPath& path = *known;
    const std::lock_guard lock(path.mutex);
    if (path.holders.empty()) {
        std::vector<Candidate> all;
        add_folders(all, folders_in(list, ":", origin), rule, name);
        path.folders.clear();
        path.real_folders.clear();
        for (Candidate& each : all) {
            path.real_folders.push_back(files_.is_folder(each.folder) ? files_.real_path(each.folder) : "");
            path.folders.push_back(std::move(each.folder));
        }
    }
    std::vector<bool>& holds = path.holders[name];
    for (std::size_t i = 0; i < path.folders.size(); ++i) {
        if (i == holds.size())
            holds.push_back(!path.real_folders[i].empty() && files_.is_file(paths::join(path.real_folders[i], name)));
        places.push_back({path.folders[i], rule, holds[i] ? paths::join(path.folders[i], name) : ""});
    }
}

/// RPATH passes from an object to all that it loads. Under musl RUNPATH does too.
void LinuxLoader::add_inherited_paths(std::vector<Candidate>& places, const std::string& name, int importer) {
    const auto add = [&](const Elf& elf, const std::string& origin) {
        if (elf.rpath)
            add_run_path(places, *elf.rpath, origin, SearchRule::rpath, name);
        else if (elf.runpath && !musl_loader_.empty())
            add_run_path(places, *elf.runpath, origin, SearchRule::runpath, name);
    };
    for (int object = importer;; object = library(object).parent) {
        if (elf_of(object).rpath || elf_of(object).runpath)
            add(elf_of(object), origin_of(object));
        if (object == root)
            break;
    }
    if (const BinaryPtr host = files_.open(setting_.host_program); host && host->elf)
        add(*host->elf, paths::parent(files_.real_path(setting_.host_program)));
}

void LinuxLoader::add_system_places(std::vector<Candidate>& places, const std::string& name, int importer) {
    const bool skips_defaults = elf_of(importer).skips_default_folders;
    if (musl_loader_.empty()) {
        const std::vector<LdCache::Entry> entries = files_.ld_cache().find(name);
        Strings levels = setting_.hardware_levels;
        levels.emplace_back();
        for (const std::string& level : levels) {
            for (const LdCache::Entry& entry : entries) {
                const std::string path =
                    entry.hardware_level == level ? files_.to_host(entry.path, Platform::gnu_linux) : "";
                if (!path.empty() && !(skips_defaults && has(default_folders_, paths::parent(path))))
                    places.push_back({paths::parent(path), SearchRule::cache, path});
            }
        }
        if (entries.empty())
            places.push_back({files_.to_host("/etc/ld.so.cache", Platform::gnu_linux), SearchRule::cache, ""});
    }
    if (!skips_defaults)
        add_folders(places, default_folders_, SearchRule::system_default, name);
}

std::vector<Candidate> LinuxLoader::candidates(const std::string& name, int importer) {
    if (contains(name, "/")) {
        const std::string path = expand(name, origin_of(importer));
        return {{paths::parent(path), SearchRule::direct, path}};
    }
    const Elf& elf = elf_of(importer);
    const bool musl = !musl_loader_.empty();
    constexpr std::size_t usual_places = 48;
    std::vector<Candidate> places;
    places.reserve(usual_places);
    add_indexed(places, setting_.loaded_earlier, name, importer, SearchRule::loaded_earlier);
    if (!musl && !elf.runpath)
        add_inherited_paths(places, name, importer);
    add_folders(places, setting_.added_folders, SearchRule::added_folder, name);
    add_folders(places, library_path_, SearchRule::library_path, name);
    if (musl)
        add_inherited_paths(places, name, importer);
    else if (elf.runpath)
        add_run_path(places, *elf.runpath, origin_of(importer), SearchRule::runpath, name);
    add_indexed(places, setting_.same_archive, name, importer, SearchRule::same_archive);
    // What a requirement brings will be found before the system's copy, which says nothing of the target anyway.
    if (setting_.promised(name) == Supplier::nobody)
        add_system_places(places, name, importer);
    for (const LibraryIndex* index : setting_.bundled)
        add_indexed(places, index, name, importer, SearchRule::bundled);
    return places;
}

AttemptOutcome LinuxLoader::judge(const Binary& candidate) const {
    if (candidate.content == Content::unreadable)
        return AttemptOutcome::unreadable;
    if (!candidate.elf || candidate.elf->big_endian || candidate.damage.part == "ELF header")
        return AttemptOutcome::unusable;
    // musl takes the first file that opens.
    if (candidate.elf->wide != elf_.wide || candidate.elf->machine != elf_.machine)
        return musl_loader_.empty() ? AttemptOutcome::wrong_machine : AttemptOutcome::unusable;
    const bool is_library = candidate.elf->type == Elf::shared && !candidate.elf->position_independent_executable;
    const bool known_abi = candidate.elf->os_abi == Elf::system_v || candidate.elf->os_abi == Elf::gnu;
    return candidate.loadable && is_library && known_abi ? AttemptOutcome::chosen : AttemptOutcome::unusable;
}

Supplier LinuxLoader::supplier_of(const Library& library) const {
    if (setting_.python && library.name.starts_with("libpython"))
        return Supplier::python;
    const bool usual_in_systems =
        library_family(library.name) == LibraryFamily::system || is_driver_library(library.name) ||
        any_of(library.search, [](const Attempt& attempt) {
            return attempt.rule == SearchRule::interpreter ||
                   (attempt.rule == SearchRule::cache && attempt.outcome == AttemptOutcome::wrong_machine);
        });
    return setting_.foreign && usual_in_systems ? Supplier::target_system : Supplier::nobody;
}

}  // namespace triage
