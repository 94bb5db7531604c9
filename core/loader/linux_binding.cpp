#include <algorithm>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/loader/linux_loader.h"

namespace triage {
namespace {

bool is_python_api(std::string_view symbol) {
    return symbol.starts_with("Py") || symbol.starts_with("_Py");
}

bool defines(const Binary* binary, const ElfImport& import) {
    return binary != nullptr && binary->elf && binary->elf->symbols.defines(import);
}

}  // namespace

/// Returns the versions that are missing, whose symbols then need no fault of their own.
Strings LinuxLoader::check_versions(int object) {
    Strings missing;
    std::map<int, std::size_t> fault_of_provider;
    for (const SymbolVersion& version : elf_of(object).symbols.versions) {
        const auto provider = version.file.empty() || version.weak ? std::nullopt : known(version.file);
        if (!provider || *provider == root || binary_of(*provider) == nullptr)
            continue;
        const DynamicSymbols& symbols = elf_of(*provider).symbols;
        if (!symbols.defines_any_version() || symbols.defines_version(version.name))
            continue;
        if (fault_of_provider.try_emplace(*provider, load_.faults.size()).second)
            add_fault(FaultKind::version, *provider, object);
        load_.faults[fault_of_provider[*provider]].symbols.emplace_back(version.name);
        missing.emplace_back(version.name);
    }
    return missing;
}

/// Nearly every symbol comes from a direct dependency, so asking those first keeps the work linear.
std::vector<const ElfImport*> LinuxLoader::unbound_by_own_needs(int object) {
    std::vector<const Binary*> key{binary_of(object)};
    for (const Edge& edge : needs_of(object)) {
        if (edge.kind == EdgeKind::needed && binary_of(edge.library) != nullptr)
            key.push_back(binary_of(edge.library));
    }
    std::unique_lock lock(memo_.mutex);
    if (const auto found = memo_.unbound.find(key); found != memo_.unbound.end())
        return found->second;
    lock.unlock();
    std::vector<const ElfImport*> unbound;
    std::vector<const Binary*> providers(key.begin() + 1, key.end());
    for (const ElfImport& import : elf_of(object).symbols.imports()) {
        files_.throw_if_cancelled();
        const auto provider = std::find_if(providers.begin(), providers.end(),
                                           [&](const Binary* binary) { return defines(binary, import); });
        if (provider == providers.end())
            unbound.push_back(&import);
        else
            std::rotate(providers.begin(), provider, provider + 1);
    }
    lock.lock();
    memo_.unbound.emplace(std::move(key), unbound);
    return unbound;
}

bool LinuxLoader::bound_in_scope(const ElfImport& import, int object) {
    ElfImport wanted = import;
    if (!musl_loader_.empty())
        wanted.version = nullptr;
    for (int other = root; other < library_count() && edge_of(other) <= edge_of(object); ++other) {
        if (other != object && defines(binary_of(other), wanted))
            return true;
    }
    return false;
}

/// A library may use whatever the program that loads it has loaded before.
bool LinuxLoader::bound_by_host(const ElfImport& import) {
    if (!host_libraries_) {
        std::vector<BinaryPtr>& libraries = host_libraries_.emplace(1, files_.open(setting_.host_program));
        for (const char* name :
             {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libgcc_s.so.1"}) {
            for (const Candidate& place : candidates(name, root))
                libraries.push_back(files_.open(place.path));
        }
    }
    if (any_of(*host_libraries_, [&](const BinaryPtr& binary) { return defines(binary.get(), import); }))
        return true;
    // Another copy of a library that is loaded would be the wrong one to ask.
    const auto is_other_library = [this](const std::string& name, const Binary& binary) {
        return !known(name) && &binary != load_.binary.get();
    };
    std::vector<const LibraryIndex*> indices = setting_.bundled;
    append(indices, setting_.host_exports);
    append(indices, {setting_.loaded_earlier, setting_.same_archive});
    return any_of(indices, [&](const LibraryIndex* index) {
        return index != nullptr && exports_of(*index).any_defines(files_, *index, import, is_other_library);
    });
}

ExportIndex& LinuxLoader::exports_of(const LibraryIndex& index) {
    const std::lock_guard lock(memo_.mutex);
    return memo_.exports[&index];
}

/// A library that was not seen could hold any symbol that names no other. A driver library that is only loaded at run
/// time could hold its own alone.
bool LinuxLoader::may_be_unseen(const ElfImport& import, int object) {
    return any_of(load_.libraries, [&](const Library& other) {
        return other.status != LibraryStatus::found && other.edge <= edge_of(object) &&
               (other.edge != EdgeKind::inferred || !is_driver_library(other.name) ||
                symbol_affinity(import.name, other.name) > 0);
    });
}

void LinuxLoader::add_symbol_fault(const ElfImport& import, int object,
                                   std::map<std::string, std::size_t>& by_library) {
    const std::string file(import.version != nullptr ? import.version->file : "");
    const int provider = known(file).value_or(root);
    const std::vector<bool>& lazy_symbols = binary_of(object)->lazy_symbols;
    const bool lazy = musl_loader_.empty() && !setting_.python && variable("LD_BIND_NOW").empty() &&
                      import.index < lazy_symbols.size() && lazy_symbols[import.index];
    if (by_library.try_emplace(file, load_.faults.size()).second) {
        LoadFault& fault = add_fault(FaultKind::symbol, provider, object);
        fault.lazy = true;
        fault.host_may_supply = provider == root && !elf_.is_program();
    }
    LoadFault& fault = load_.faults[by_library[file]];
    fault.symbols.emplace_back(import.name);
    fault.lazy = fault.lazy && lazy;
}

/// The answers are remembered, which leaves the check little to do.
void LinuxLoader::bind_side_by_side() {
    parallel_for(load_.libraries.size() + 1, [this](std::size_t i) {
        if (const int object = root + static_cast<int>(i); binary_of(object) != nullptr)
            unbound_by_own_needs(object);
    });
}

void LinuxLoader::check_symbols() {
    if (constexpr int worth_threads = 16; setting_.has_all_cores && library_count() >= worth_threads)
        bind_side_by_side();
    for (int object = root; object < library_count(); ++object) {
        if (binary_of(object) == nullptr)
            continue;
        const Strings missing_versions = musl_loader_.empty() ? check_versions(object) : Strings();
        std::map<std::string, std::size_t> by_library;
        const bool lacks_own_need = any_of(needs_of(object), [this](const Edge& edge) {
            return edge.kind == EdgeKind::needed && binary_of(edge.library) == nullptr;
        });
        for (const ElfImport* import : unbound_by_own_needs(object)) {
            files_.throw_if_cancelled();
            const auto provider = import->version != nullptr ? known(import->version->file) : std::nullopt;
            if (!provider && (lacks_own_need || (!elf_.is_program() && is_python_api(import->name))))
                continue;
            if (provider && (binary_of(*provider) == nullptr || has(missing_versions, import->version->name)))
                continue;
            if (!bound_in_scope(*import, object) &&
                (provider || !(may_be_unseen(*import, object) || (!elf_.is_program() && bound_by_host(*import)))))
                add_symbol_fault(*import, object, by_library);
        }
    }
}

}  // namespace triage
