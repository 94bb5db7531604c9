#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/knowledge/libraries.h"
#include "core/loader/load.h"

namespace triage {

/// One place where a loader would look.
struct Candidate {
    std::string folder;
    SearchRule rule = SearchRule::direct;
    std::string path;  ///< Empty for a place that holds nothing, such as the cache without an entry.
};

/// What the two loaders share: the breadth-first walk, the record of attempts, and loads made at run time.
/// Objects are indices into the load's libraries; the checked file is `root`.
class GraphBuilder {
public:
    static constexpr int root = -1;

    GraphBuilder(FileSystem& files, const std::string& path, const BinaryPtr& binary, const LoadSetting& setting);
    GraphBuilder(const GraphBuilder&) = delete;
    GraphBuilder& operator=(const GraphBuilder&) = delete;
    virtual ~GraphBuilder() = default;

    Load run();

protected:
    /// Requests what the loader itself brings in before any dependency.
    virtual void start() {}
    /// Requests an object's dependencies of one kind.
    virtual void request_imports(int object, EdgeKind kind) = 0;
    virtual std::vector<Candidate> candidates(const std::string& name, int importer) = 0;
    virtual AttemptOutcome judge(const Binary& candidate) const = 0;
    /// Who supplies a library that was not found, if that is no fault.
    virtual Supplier supplier_of(const Library& library) const = 0;
    /// For a loader that binds symbols only once everything is loaded.
    virtual void check_symbols() {}
    virtual std::string key_of(std::string_view name) const { return std::string(name); }
    virtual void loaded(int /*object*/) {}

    /// Reuses or searches, adds the edge, and returns the library.
    int request(const std::string& name, int importer, EdgeKind kind);
    int request_from(const std::string& name, int importer, EdgeKind kind, const std::vector<Candidate>& places);
    void alias(std::string_view name, int object) { by_name_.try_emplace(key_of(name), object); }
    std::optional<int> known(std::string_view name) const;
    void add_edge(int importer, int library, EdgeKind kind);
    void add_indexed(std::vector<Candidate>& places, const LibraryIndex* index, const std::string& name, int importer,
                     SearchRule rule) const;
    LoadFault& add_fault(FaultKind kind, int library, int importer);

    const Binary* binary_of(int object) const;
    const std::string& path_of(int object) const;
    /// The checked file has no entry, so not for `root`.
    Library& library(int object) { return load_.libraries.at(static_cast<std::size_t>(object)); }
    const std::vector<Edge>& needs_of(int object) { return object == root ? load_.needs : library(object).needs; }
    EdgeKind edge_of(int object) { return object == root ? EdgeKind::needed : library(object).edge; }
    int library_count() const { return static_cast<int>(load_.libraries.size()); }
    std::string variable(std::string_view name) const;

    FileSystem& files_;
    const LoadSetting& setting_;
    Load load_;
    bool started_ = false;  ///< From here on, running code asks for the libraries.

private:
    struct Search {
        Library library;
        BinaryPtr binary;
        std::string rejected_path;  ///< The unusable file that ended it, or else the first of the wrong machine.
        BinaryPtr rejected;
    };

    Search search(const std::string& name, std::vector<Candidate> places);
    Search search_by_name(const std::string& name, int importer);
    int admit(Search found, int importer, EdgeKind kind);
    void note_failure(const Search& found, int object, int importer);
    bool is_optional(int object) const { return object != root && load_.optional[static_cast<std::size_t>(object)]; }
    void drain();
    void replay_loads();
    void request_runtime_loads(int object);
    void request_runtime_load(int object, const RuntimeLoad& wanted, const Version& version);
    void check_parts();

    std::unordered_map<std::string, int> by_name_;
    std::unordered_map<const Binary*, int> by_file_;
    std::deque<int> waiting_;
    bool for_feature_ = false;
};

}  // namespace triage
