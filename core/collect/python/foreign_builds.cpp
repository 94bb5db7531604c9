#include "core/collect/python/foreign_builds.h"

#include <algorithm>
#include <functional>

#include "core/base/containers.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/knowledge/frameworks.h"

namespace triage {
namespace {

/// A package is built against one NumPy, so its first few modules tell.
constexpr int most_modules_searched = 6;
constexpr std::uint64_t largest_constants = 32 << 20;
constexpr std::uint64_t piece_size = 64 << 10;

Version python_of(const std::string& path, const Binary& binary) {
    Version version = python_of_extension(path);
    for (std::size_t i = 0; !version && binary.pe && i < binary.pe->imports.size(); ++i)
        version = python_of_dll(binary.pe->imports[i].dll);
    return version;
}

/// Some wheels carry a module for each Python, and some a stray one beside those for every Python.
std::vector<ForeignBuild> for_other_python(HostFiles& files, const Subject& subject, const Unit& unit) {
    std::vector<ForeignBuild> foreign;
    for (const std::string& path : unit.binaries) {
        const BinaryPtr binary = has_extension_module_name(path) ? files.open(path) : nullptr;
        const Version version = binary ? python_of(path, *binary) : Version();
        if (version == subject.python->version || contains(paths::name(path), ".abi3."))
            return {};
        if (version)
            foreign.push_back({unit.name, subject.shown(path), version.text()});
    }
    return foreign;
}

struct NumpySigns {
    bool asks_for_api = false;
    bool knows_new_home = false;  ///< NumPy 2 moved its C interface from numpy.core to numpy._core.
    bool fails_at_import = false;
};

NumpySigns numpy_signs(HostFiles& files, const std::string& path, const Binary& binary) {
    const Section* constants =
        binary.elf ? section_named(binary.elf->sections, ".rodata") : section_named(binary.pe->sections, ".rdata");
    NumpySigns signs;
    if (constants == nullptr || constants->size > largest_constants)
        return signs;
    try {
        const auto file = files.disk().open_file(files.real_path(path));
        for (std::uint64_t at = 0; at < constants->size && !signs.knows_new_home; at += piece_size) {
            files.throw_if_cancelled();
            const std::string text = file->read_some(constants->offset + at, piece_size + 64, "constants").data;
            const auto holds = [&text](std::string_view word) {
                return std::search(text.begin(), text.end(),
                                   std::boyer_moore_horspool_searcher(word.begin(), word.end())) != text.end();
            };
            if (holds("numpy.")) {
                signs.knows_new_home = holds("numpy._core");
                signs.asks_for_api =
                    signs.asks_for_api || holds("numpy.core.multiarray") || holds("numpy.core._multiarray");
            }
            signs.fails_at_import = signs.fails_at_import || (signs.asks_for_api && holds("_ARRAY_API not found"));
        }
    } catch (const Failure&) {
        return {};
    } catch (const FormatError&) {
        return {};
    }
    return signs;
}

bool was_made_for_numpy_2(const Unit& unit) {
    return unit.package != nullptr && any_of(unit.package->requirements, [](const Requirement& each) {
               return each.name == "numpy" && contains(each.specifier, "2.") &&
                      (Version(each.floor()).first() >= 2 || (each.allows("2.0.2") && contains(each.specifier, "<")));
           });
}

/// A package that asks for NumPy only under an extra is given no array in ordinary use.
bool works_with_arrays(const Unit& unit) {
    return framework_of(unit.name) != nullptr || any_of(unit.package->requirements, [](const Requirement& each) {
               return each.name == "numpy" && each.extra().empty();
           });
}

std::vector<ForeignBuild> for_numpy_1(HostFiles& files, const Subject& subject, const Unit& unit) {
    if (!(unit.lists("numpy") || framework_of(unit.name) != nullptr) || was_made_for_numpy_2(unit))
        return {};
    int searched = 0;
    for (const std::string& path : unit.binaries) {
        const BinaryPtr binary = files.open(path);
        if (!binary || !binary->loadable || !binary->imports("PyCapsule_GetPointer") ||
            !binary->imports("PyImport_ImportModule"))
            continue;
        const NumpySigns signs = numpy_signs(files, path, *binary);
        if (signs.knows_new_home || ++searched > most_modules_searched)
            break;
        // pybind11 asks at the first array, and PyTorch, whose library is no module, goes on without NumPy.
        const bool survives = !signs.fails_at_import || !is_extension_module(path, *binary);
        if (signs.asks_for_api && (!survives || works_with_arrays(unit)))
            return {{unit.name, subject.shown(path), "", survives}};
    }
    return {};
}

}  // namespace

std::vector<ForeignBuild> find_foreign_builds(HostFiles& files, const Subject& subject, const PackageIndex& index,
                                              const std::vector<const Unit*>& units) {
    const Unit* numpy = index.named("numpy");
    const bool has_numpy_2 =
        numpy != nullptr && numpy->package != nullptr && Version(numpy->package->version).first() >= 2;
    std::vector<std::vector<ForeignBuild>> by_unit(units.size());
    parallel_for(units.size(), [&](std::size_t i) {
        if (subject.python->version)
            by_unit[i] = for_other_python(files, subject, *units[i]);
        if (by_unit[i].empty() && has_numpy_2)
            by_unit[i] = for_numpy_1(files, subject, *units[i]);
    });
    std::vector<ForeignBuild> all;
    for (std::vector<ForeignBuild>& builds : by_unit)
        append(all, std::move(builds));
    return all;
}

}  // namespace triage
