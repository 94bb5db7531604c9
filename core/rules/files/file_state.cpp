#include <set>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Finding about(FindingKind kind, Severity severity, const FileReport& file) {
    return make_finding(
        kind, severity, Confidence::derived,
        {{"path", file.path}, {"library", std::string(paths::name(file.path))}, {"machine", file.machine}});
}

Finding damaged(const std::string& path, const Damage& damage) {
    Finding finding = make_finding("file.damaged", Severity::error, Confidence::derived,
                                   {{"path", path},
                                    {"library", std::string(paths::name(path))},
                                    {"part", damage.part},
                                    {"offset", std::to_string(damage.offset)}});
    // ld.so never reads section headers, but without them the GPU code cannot be found.
    if (damage.part == "section headers") {
        set_kind(finding, "file.damaged/sections");
        finding.severity = Severity::warning;
    }
    return finding;
}

/// A library can be cut off behind all that the loader reads, and so load.
void note_damage(Ruling& ruling, const Facts& facts, std::set<std::string>& told) {
    for (const FileReport& file : facts.files) {
        if (file.damage && told.insert(file.path).second) {
            Finding finding = damaged(file.path, file.damage);
            add_values(finding, {{"machine", file.machine}});
            ruling.add(std::move(finding));
        }
    }
    for (const FileReport& file : facts.files) {
        for (const Library& library : file.libraries) {
            if (library.damage && library.path && told.insert(*library.path).second)
                ruling.add(damaged(*library.path, library.damage));
        }
    }
}

void note_hidden_code(Ruling& ruling, const Facts& facts, const std::set<std::string>& told) {
    for (const GpuLibrary& library : facts.gpu_libraries) {
        if (!library.unreadable || told.contains(library.path))
            continue;
        Finding finding = make_finding("file.unread/stripped", Severity::info, Confidence::derived,
                                       {{"path", library.path}, {"library", library.name}});
        finding.undecided = true;
        ruling.add(std::move(finding));
    }
}

/// One note for each supplier that the user must see to.
void note_unchecked(Ruling& ruling, const Facts& facts, Supplier supplier, FindingKind kind) {
    Strings names;
    std::set<std::string_view> seen;
    for (const FileReport& file : facts.files) {
        for (const Library& library : file.libraries) {
            if (library.supplier == supplier && file.role != FileRole::plug_in &&
                (supplier != Supplier::driver || library.edge != EdgeKind::inferred) &&
                seen.insert(library.name).second)
                names.push_back(library.name);
        }
    }
    if (!names.empty())
        ruling.add(make_finding(kind, Severity::info, Confidence::derived,
                                {{"library", names.front()}, {"libraries", shortlist(names, 6)}}));
}

}  // namespace

Ruling file_state(const Case& c) {
    Ruling ruling;
    std::set<std::string> told;
    note_damage(ruling, c.facts, told);
    for (const FileReport& file : c.facts.files) {
        if (!file.packer.empty()) {
            told.insert(file.path);
            Finding packed = about("file.packed", Severity::info, file);
            add_values(packed, {{"packer", file.packer}});
            ruling.add(std::move(packed));
        }
    }
    note_hidden_code(ruling, c.facts, told);
    if (const FileReport* foreign = find_first(c.facts.files, [](const FileReport& file) {
            return file.format == "elf" && !file.system_seen && file.role != FileRole::plug_in;
        }))
        ruling.add(about("loader.wrong-architecture/other-system", Severity::info, *foreign));
    note_unchecked(ruling, c.facts, Supplier::redistributable, "loader.not-checked/redistributable");
    note_unchecked(ruling, c.facts, Supplier::driver, "loader.not-checked/driver");
    note_unchecked(ruling, c.facts, Supplier::target_system, "loader.not-checked/target-system");
    return ruling;
}

}  // namespace triage
