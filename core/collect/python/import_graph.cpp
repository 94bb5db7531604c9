#include "core/collect/python/import_graph.h"

#include <deque>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"

namespace triage {
namespace {

constexpr std::size_t modules_near_top = 80;
constexpr std::size_t most_modules = 4000;

}  // namespace

class ImportGraph::Walk {
public:
    Walk(const ImportGraph& graph, const Unit& unit) : graph_(graph), index_(graph.index_), unit_(unit) {}

    Imports run(std::size_t most) {
        enter_tops();
        for (std::size_t read = 0, ready = 0; !waiting_.empty() && read < most; ++read) {
            constexpr std::size_t worth_threads = 8;
            if (const std::size_t count = std::min(waiting_.size(), most - read);
                read >= ready && count >= worth_threads) {
                parallel_for(count, [this](std::size_t i) { graph_.source_at(waiting_[i]); });
                ready = read + count;
            }
            const std::string path = std::move(waiting_.front());
            waiting_.pop_front();
            const PythonSource& source = graph_.source_at(path);
            if (source.loads_libraries)
                add_unique(imports_.loaders, &source);
            imports_.has_statements = imports_.has_statements || !source.imports.empty();
            const When reached = imports_.sources[path] = seen_[path];
            for (const PythonImport& statement : source.imports)
                follow(path, statement, std::max(reached, statement.when));
        }
        return std::move(imports_);
    }

private:
    bool is_namespace(const std::string& top) const {
        return index_.providers_of(std::string(paths::name(top))).size() > 1 &&
               !any_of(unit_.binaries, [&top](const std::string& path) { return paths::parent(path) == top; });
    }

    /// Under a namespace, the package begins at the first folder with an __init__.py on the way to its binaries.
    void enter_tops() {
        for (const std::string& top : unit_.tops) {
            const std::string module = paths::join(paths::parent(top), before(paths::name(top), "."));
            if (const std::string inner = index_.under_namespace(unit_, top); !inner.empty())
                enter(inner, When::always);
            if (!is_namespace(top) && enter(module, When::always))
                continue;
            for (const std::string& path : unit_.binaries) {
                std::size_t end = paths::is_inside(path, top) ? path.find('/', top.size() + 1) : std::string::npos;
                while (end != std::string::npos && !enter(path.substr(0, end), When::always))
                    end = path.find('/', end + 1);
            }
        }
    }

    /// `module` is a path without a suffix. Python tries a package, an extension and a source file, in that order.
    bool enter(const std::string& module, When when) {
        const auto is_surer = [when](std::map<std::string, When>& known, const std::string& path) {
            const auto [entry, is_new] = known.try_emplace(path, when);
            return std::exchange(entry->second, std::min(entry->second, when)) > when || is_new;
        };
        std::string path = module + "/__init__.py";
        if (!graph_.files_.is_file(path)) {
            if (const std::string extension = index_.extension_at(module); !extension.empty()) {
                is_surer(imports_.extensions, extension);
                return true;
            }
            path = module + ".py";
        }
        if (!graph_.files_.is_file(path)) {
            is_surer(imports_.absent, module);
            return false;
        }
        if (is_surer(seen_, path))
            waiting_.push_back(path);
        return true;
    }

    void follow(const std::string& importer, const PythonImport& statement, When when) {
        const Strings parts = words(statement.module, ".");
        std::string path = importer;
        for (int level = 0; level < statement.level; ++level)
            path = paths::parent(path);
        if (statement.level == 0) {
            if (parts.empty() || note_other_units(parts, statement, when))
                return;
            const std::string* top = find_first(unit_.tops, [&parts](const std::string& each) {
                return before(paths::name(each), ".") == parts.front();
            });
            if (top == nullptr)
                return;
            path = paths::parent(*top);
        }
        for (const std::string& part : parts)
            enter(path = paths::join(path, part), when);
        for (const std::string& name : graph_.files_.is_folder(path) ? statement.names : Strings())
            enter(paths::join(path, name), when);
    }

    /// Whether the statement leads out of this package.
    bool note_other_units(const Strings& parts, const PythonImport& statement, When when) {
        const std::vector<const Unit*>& providers = index_.providers_of(parts.front());
        const Strings inner = parts.size() > 1 ? Strings{parts[1]} : statement.names;
        bool leads_out = false;
        for (const Unit* other : providers) {
            const auto holds = [&](const std::string& name) {
                const std::string folder = "/" + parts.front() + "/" + name + "/";
                return any_of(other->binaries, [&folder](const std::string& path) { return contains(path, folder); });
            };
            if (other == &unit_ || (providers.size() > 1 && !any_of(inner, holds)))
                continue;
            leads_out = !has(providers, &unit_) || parts.size() > 1;
            // A function may never be called, but one that imports a declared requirement likely is.
            if (when != When::later || unit_.depends_on(other->name))
                add_unique(imports_.units, other);
        }
        return leads_out;
    }

    const ImportGraph& graph_;
    const PackageIndex& index_;
    const Unit& unit_;
    std::map<std::string, When> seen_;
    std::deque<std::string> waiting_;
    Imports imports_;
};

const PythonSource& ImportGraph::source_at(const std::string& path) const {
    return sources_.get(path, [&] { return read_python_source(files_.read_text(path)); });
}

const Imports& ImportGraph::near_top(const Unit& unit) const {
    return near_top_.get(&unit, [&] { return Walk(*this, unit).run(modules_near_top); });
}

const Imports& ImportGraph::all(const Unit& unit) const {
    return all_.get(&unit, [&] { return Walk(*this, unit).run(most_modules); });
}

}  // namespace triage
