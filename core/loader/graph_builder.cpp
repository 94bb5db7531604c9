#include "core/loader/graph_builder.h"

#include <algorithm>
#include <map>

#include "core/base/containers.h"
#include "core/base/paths.h"

namespace triage {
namespace {

/// Real programs load a few hundred libraries; a damaged file can name any number.
constexpr std::size_t most_libraries = 20'000;
/// Where every package carries its own copy of a library, each search would otherwise list them all as shadowed.
constexpr std::size_t most_indexed_copies = 16;

std::size_t shared_prefix(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

std::string why_unusable(const Binary& binary) {
    if (binary.damage)
        return binary.damage.part + " @ 0x" + hex(binary.damage.offset);
    return binary.elf || binary.pe ? "program" : name_of(binary.content);
}

}  // namespace

GraphBuilder::GraphBuilder(FileSystem& files, const std::string& path, const BinaryPtr& binary,
                           const LoadSetting& setting)
    : files_(files),
      setting_(setting),
      load_{.path = path, .binary = binary},
      by_file_{{binary.get(), root}},
      waiting_{root} {}

Load GraphBuilder::run() {
    loaded(root);
    start();
    drain();
    started_ = true;
    for (const EdgeKind kind : {EdgeKind::delay, EdgeKind::inferred}) {
        for (int object = root; object < library_count(); ++object) {
            // What a watched process delayed and never needed is no part of its load.
            if (binary_of(object) == nullptr || (kind == EdgeKind::delay && setting_.replay != nullptr))
                continue;
            if (kind == EdgeKind::delay)
                request_imports(object, kind);
            else
                request_runtime_loads(object);
            drain();
        }
    }
    if (setting_.replay != nullptr)
        replay_loads();
    if (setting_.binds_symbols)
        check_symbols();
    check_parts();
    return std::move(load_);
}

void GraphBuilder::replay_loads() {
    for (const std::string& wanted : setting_.replay->loads) {
        const std::string name(paths::name(wanted));
        const int first_new = library_count();
        if (name == wanted && !known(name))
            request(name, root, EdgeKind::inferred);
        else if (name != wanted && !by_file_.contains(files_.open(wanted).get()))
            request_from(name, root, EdgeKind::inferred, {{paths::parent(wanted), SearchRule::direct, wanted}});
        drain();
        for (int object = first_new; object < library_count(); ++object) {
            if (binary_of(object) != nullptr)
                request_runtime_loads(object);
            drain();
        }
    }
}

void GraphBuilder::drain() {
    for (; !waiting_.empty() && load_.libraries.size() < most_libraries; waiting_.pop_front())
        request_imports(waiting_.front(), EdgeKind::needed);
}

const Binary* GraphBuilder::binary_of(int object) const {
    return (object == root ? load_.binary : load_.binaries[static_cast<std::size_t>(object)]).get();
}

const std::string& GraphBuilder::path_of(int object) const {
    static const std::string none;
    if (object == root)
        return load_.path;
    const auto& path = load_.libraries[static_cast<std::size_t>(object)].path;
    return path ? *path : none;
}

std::string GraphBuilder::variable(std::string_view name) const {
    return value_of(setting_.environment, name);
}

std::optional<int> GraphBuilder::known(std::string_view name) const {
    const auto found = by_name_.find(key_of(name));
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

void GraphBuilder::add_edge(int importer, int library, EdgeKind kind) {
    // Any name may lead back to the checked file or to the importer: a preload, a path, a link, a forwarder.
    if (library == root || library == importer)
        return;
    std::vector<Edge>& needs = importer == root ? load_.needs : this->library(importer).needs;
    const bool is_new = library == library_count() - 1 && (needs.empty() || needs.back().library < library) &&
                        this->library(library).parent == importer;
    if (is_new || !any_of(needs, [library](const Edge& edge) { return edge.library == library; }))
        needs.push_back({library, kind});
}

void GraphBuilder::add_indexed(std::vector<Candidate>& places, const LibraryIndex* index, const std::string& name,
                               int importer, SearchRule rule) const {
    if (index == nullptr)
        return;
    // The nearest copy is the likeliest to be meant; of equally near ones, the first.
    std::multimap<std::size_t, const std::string*, std::greater<>> nearest;
    for (auto [entry, end] = index->equal_range(key_of(name)); entry != end; ++entry) {
        const std::size_t nearness = shared_prefix(entry->second, path_of(importer));
        if (nearest.size() < most_indexed_copies || nearness > nearest.rbegin()->first)
            nearest.emplace(nearness, &entry->second);
        if (nearest.size() > most_indexed_copies)
            nearest.erase(std::prev(nearest.end()));
    }
    for (const auto& [nearness, path] : nearest)
        places.push_back({paths::parent(*path), rule, *path});
}

int GraphBuilder::request(const std::string& name, int importer, EdgeKind kind) {
    // A library that one importer missed may lie on another's own path, but the load has failed by then.
    if (const auto object = known(name)) {
        add_edge(importer, *object, kind);
        return *object;
    }
    return admit(search_by_name(name, importer), importer, kind);
}

int GraphBuilder::request_from(const std::string& name, int importer, EdgeKind kind,
                               const std::vector<Candidate>& places) {
    return admit(search(name, places), importer, kind);
}

GraphBuilder::Search GraphBuilder::search_by_name(const std::string& name, int importer) {
    Search found = search(name, candidates(name, importer));
    const HostCopies host =
        setting_.host_reach ? setting_.host_reach(key_of(name), found.library.path.value_or(""), setting_.environment)
                            : HostCopies();
    if (host.preferred.empty() && (host.fallbacks.empty() || found.binary))
        return found;
    std::vector<Candidate> all;
    for (const std::string& path : host.preferred)
        all.push_back({paths::parent(path), SearchRule::loaded_earlier, path});
    append(all, candidates(name, importer));
    for (const std::string& path : host.fallbacks)
        all.push_back({paths::parent(path), SearchRule::bundled, path});
    return search(name, std::move(all));
}

GraphBuilder::Search GraphBuilder::search(const std::string& name, std::vector<Candidate> places) {
    Search found{.library = {.name = name}};
    bool over = false;
    Strings seen;
    found.library.search.reserve(places.size());
    for (Candidate& place : places) {
        const bool added = !place.path.empty() && equal_ignoring_case(place.path, setting_.added_file.first);
        const std::string& path = added ? setting_.added_file.second : place.path;
        Attempt attempt{std::move(place.folder), place.rule};
        if (path.empty() || path == setting_.removed_file || !files_.is_file(path)) {
            if (!over)
                found.library.search.push_back(std::move(attempt));
            continue;
        }
        std::string real_path = files_.real_path(path);
        if (has(seen, real_path))
            continue;
        seen.push_back(std::move(real_path));
        // Of a shadowed copy only the version is told.
        const BinaryPtr binary = over ? nullptr : files_.open(path);
        attempt.outcome = over ? AttemptOutcome::shadowed : judge(*binary);
        attempt.version = binary && !binary->version.empty() ? binary->version : files_.version_of(path);
        found.library.search.push_back(attempt);
        if (attempt.outcome == AttemptOutcome::chosen) {
            found.binary = binary;
            found.library.path = path;
            found.library.status = LibraryStatus::found;
            found.library.version = attempt.version;
            found.library.origin = files_.origin(path).text();
        } else if (attempt.outcome == AttemptOutcome::unusable || (!over && !found.rejected)) {
            found.rejected = binary;
            found.rejected_path = path;
        }
        if (attempt.outcome == AttemptOutcome::chosen || attempt.outcome == AttemptOutcome::unusable) {
            found.library.damage = binary->damage;
            over = true;
        }
    }
    return found;
}

int GraphBuilder::admit(Search found, int importer, EdgeKind kind) {
    const auto same_file = by_file_.find(found.binary.get());
    const int object = same_file != by_file_.end() ? same_file->second : library_count();
    alias(found.library.name, object);
    if (same_file == by_file_.end()) {
        found.library.edge = std::max(kind, edge_of(importer));
        found.library.parent = importer;
        load_.libraries.push_back(std::move(found.library));
        load_.binaries.push_back(found.binary);
        load_.optional.push_back(for_feature_ || is_optional(importer));
        if (found.binary) {
            by_file_.emplace(found.binary.get(), object);
            waiting_.push_back(object);
            loaded(object);
        }
        note_failure(found, object, importer);
    }
    add_edge(importer, object, kind);
    return object;
}

void GraphBuilder::note_failure(const Search& found, int object, int importer) {
    Library& wanted = library(object);
    const bool wrong_machine =
        found.rejected && found.rejected->loadable && found.rejected->machine != load_.binary->machine;
    if (found.binary) {
        if (found.binary->is_driver_stub)
            add_fault(FaultKind::stub, object, importer);
        // Reports differ on whether Windows passes over a DLL of the wrong machine type.
        if (!wrong_machine || !found.binary->pe)
            return;
    } else if (!any_of(wanted.search,
                       [](const Attempt& attempt) { return attempt.outcome == AttemptOutcome::unusable; })) {
        wanted.supplier = setting_.driver_assumed && is_driver_library(wanted.name) ? Supplier::driver
                                                                                    : setting_.promised(wanted.name);
        if (wanted.supplier == Supplier::nobody)
            wanted.supplier = supplier_of(wanted);
        if (wanted.supplier != Supplier::nobody) {
            wanted.status = LibraryStatus::assumed;
            return;
        }
    }
    LoadFault& fault = add_fault(FaultKind::missing, object, importer);
    if (found.rejected) {
        fault.kind = wrong_machine ? FaultKind::wrong_machine : FaultKind::unusable;
        fault.path = found.rejected_path;
        fault.detail = wrong_machine ? found.rejected->machine : why_unusable(*found.rejected);
        fault.lazy = found.binary != nullptr;
    }
}

LoadFault& GraphBuilder::add_fault(FaultKind kind, int library, int importer) {
    LoadFault fault{
        .kind = kind, .importer = path_of(importer), .edge = edge_of(importer), .optional = is_optional(importer)};
    if (library != root) {
        const Library& subject = this->library(library);
        fault.library = subject.name;
        fault.path = path_of(library);
        fault.version = subject.version;
        fault.origin = subject.origin;
        fault.edge = std::max(fault.edge, subject.edge);
        fault.optional = fault.optional || is_optional(library);
        for (const Attempt& attempt : subject.search) {
            if (attempt.outcome == AttemptOutcome::chosen || subject.search.size() == 1)
                fault.rule = attempt.rule;
        }
    }
    return load_.faults.emplace_back(std::move(fault));
}

void GraphBuilder::request_runtime_loads(int object) {
    const Binary& binary = *binary_of(object);
    const std::string name = binary.library_name(path_of(object));
    const Version version(object == root ? library_version(files_, load_.path, &binary) : library(object).version);
    // A DLL's version resource may count differently from its name.
    const Version named = version_in_name(name);
    const std::string path = path_of(object);
    const auto built_for = [&] {
        BuiltFor built = setting_.built_for(path);
        built.cuda = binary.gpu_code.toolkit.empty() ? built.cuda : Version(binary.gpu_code.toolkit);
        return built;
    };
    std::vector<RuntimeLoad> loads =
        runtime_loads({name, path, named && named.first() != version.first() ? named : version, load_.platform(),
                       [&] { return Version(files_.origin(path).version).first(); }, built_for});
    if (!binary.gpu_code.static_runtime.empty())
        loads.push_back({binary.pe ? "nvcuda.dll" : "libcuda.so.1"});
    for (const RuntimeLoad& wanted : loads) {
        if (setting_.replay == nullptr || setting_.replay->stems.contains(library_stem(wanted.name)))
            request_runtime_load(object, wanted, version);
    }
}

void GraphBuilder::request_runtime_load(int object, const RuntimeLoad& wanted, const Version& version) {
    if (const auto already = known(wanted.name)) {
        add_edge(object, *already, EdgeKind::inferred);
        return;
    }
    const std::string folder = paths::parent(path_of(object));
    Search found;
    // cuDNN 9 asks for its parts by its full version first.
    if (binary_of(object)->elf && wanted.name.starts_with("libcudnn_") && version.first() >= 9 && version.count() >= 3)
        found =
            search(wanted.name, candidates(std::string(before(wanted.name, ".so")) + ".so." + version.text(), object));
    if (wanted.need == RuntimeNeed::beside)
        found = search(wanted.name, {{folder, SearchRule::importer_folder, paths::join(folder, wanted.name)}});
    else if (!found.binary)
        found = search_by_name(wanted.name, object);
    if (!found.binary && wanted.need >= RuntimeNeed::if_present)
        return;
    // A name without a version leads to whichever release the system has.
    const bool other_release =
        !wanted.soname.empty() && found.binary && found.binary->library_name(wanted.name) != wanted.soname;
    for_feature_ = !found.binary && wanted.need == RuntimeNeed::feature;
    const std::size_t earlier_faults = load_.faults.size();
    const bool only_for_gpu = (!found.binary || other_release) && wanted.need == RuntimeNeed::gpu;
    const int admitted = admit(std::move(found), object, EdgeKind::inferred);
    if (other_release)
        add_fault(FaultKind::missing, admitted, object);
    for_feature_ = false;
    if (only_for_gpu && load_.faults.size() > earlier_faults) {
        LoadFault& fault = load_.faults.back();
        fault.lazy = true;
        if (!wanted.soname.empty())
            fault.asked_as = std::exchange(fault.library, wanted.soname);
    }
}

/// The parts of cuDNN, and cuBLAS with cuBLASLt, work only in the versions that were released together.
void GraphBuilder::check_parts() {
    for (const Strings& stems : {Strings{"cudnn", "cudnn_*"}, Strings{"cublas", "cublaslt"}}) {
        std::optional<int> first;
        Version first_version;
        for (int object = root; object < library_count(); ++object) {
            if (binary_of(object) == nullptr || !contains(path_of(object), "cu") ||
                !glob_match_any(stems, library_stem(path_of(object))))
                continue;
            const Version version(object == root ? library_version(files_, load_.path, load_.binary.get())
                                                 : library(object).version);
            if (version.count() < 3)
                continue;
            // The small library in front of cuDNN 9 only passes calls on, and serves newer parts too.
            if (!first || (library_stem(path_of(*first)) == "cudnn" && first_version.first() >= 9 &&
                           version.first() == first_version.first() && version > first_version)) {
                first = object;
                first_version = version;
            } else if (version != first_version && version.first() == first_version.first()) {
                add_fault(FaultKind::mixed_parts, object, *first).detail = first_version.text();
                break;
            }
        }
    }
}

}  // namespace triage
