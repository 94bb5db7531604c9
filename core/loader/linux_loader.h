#pragma once

#include "core/loader/graph_builder.h"

namespace triage {

/// glibc's ld.so, or musl's. The search is in linux_search.cpp and the binding of symbols in linux_binding.cpp.
class LinuxLoader final : public GraphBuilder {
public:
    LinuxLoader(FileSystem& files, const std::string& path, const BinaryPtr& binary, const LoadSetting& setting);

private:
    void start() override;
    void loaded(int object) override;
    void request_imports(int object, EdgeKind kind) override;
    std::vector<Candidate> candidates(const std::string& name, int importer) override;
    AttemptOutcome judge(const Binary& candidate) const override;
    Supplier supplier_of(const Library& library) const override;
    void check_symbols() override;

    const Elf& elf_of(int object) const { return *binary_of(object)->elf; }
    std::string origin_of(int object);
    std::string expand(std::string item, const std::string& origin);
    Strings folders_in(const std::string& list, std::string_view separators, const std::string& origin);
    bool searches_legacy_folders();
    Strings subfolders_of(const std::string& folder);
    void add_run_path(std::vector<Candidate>& places, const std::string& list, const std::string& origin,
                      SearchRule rule, const std::string& name);
    void add_folders(std::vector<Candidate>& places, const Strings& folders, SearchRule rule, const std::string& name);
    void add_inherited_paths(std::vector<Candidate>& places, const std::string& name, int importer);
    void add_system_places(std::vector<Candidate>& places, const std::string& name, int importer);
    void preload(const std::string& name);

    Strings check_versions(int object);
    std::vector<const ElfImport*> unbound_by_own_needs(int object);
    void bind_side_by_side();
    bool bound_in_scope(const ElfImport& import, int object);
    bool bound_by_host(const ElfImport& import);
    ExportIndex& exports_of(const LibraryIndex& index);
    bool may_be_unseen(const ElfImport& import, int object);
    void add_symbol_fault(const ElfImport& import, int object, std::map<std::string, std::size_t>& by_library);

    const Elf& elf_;
    BindingMemo own_memo_;  ///< For a load that shares none.
    BindingMemo& memo_;
    std::string musl_loader_;  ///< Target path; empty under glibc.
    std::string triplet_;
    bool privileged_ = false;
    Strings library_path_;
    Strings default_folders_;
    std::map<std::string, Strings> subfolders_;
    std::map<std::pair<const std::string*, std::string>, RunPath*> run_paths_;
    std::optional<std::vector<BinaryPtr>> host_libraries_;
};

}  // namespace triage
