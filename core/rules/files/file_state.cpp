#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Finding about(std::string_view kind, Severity severity, const FileReport& file) {
    return make_finding(
        kind, severity, Confidence::derived,
        {{"path", file.path}, {"library", std::string(paths::name(file.path))}, {"machine", file.machine}});
}

Finding damaged(const FileReport& file) {
    // ld.so never reads section headers, but without them the GPU code cannot be found.
    const bool still_loads = file.damage.part == "section headers";
    Finding finding = about(still_loads ? "file.damaged/sections" : "file.damaged",
                            still_loads ? Severity::warning : Severity::error, file);
    add_values(finding, {{"part", file.damage.part}, {"offset", std::to_string(file.damage.offset)}});
    return finding;
}

/// One note for each supplier that the user must see to.
Findings unchecked_libraries(const Report& report) {
    Findings findings;
    for (const Supplier supplier : {Supplier::redistributable, Supplier::driver, Supplier::target_system}) {
        Strings names;
        for (const FileReport& file : report.files) {
            for (const Library& library : file.libraries) {
                if (library.supplier == supplier && file.role != FileRole::plug_in &&
                    (supplier != Supplier::driver || library.edge != EdgeKind::inferred))
                    add_unique(names, library.name);
            }
        }
        if (!names.empty())
            findings.push_back(make_finding("loader.not-checked/" + name_of(supplier), Severity::info,
                                            Confidence::derived,
                                            {{"library", names.front()}, {"libraries", shortlist(names, 6)}}));
    }
    return findings;
}

}  // namespace

Findings file_state(const Report& report) {
    Findings findings;
    for (const FileReport& file : report.files) {
        if (file.damage)
            findings.push_back(damaged(file));
        if (!file.packer.empty())
            add_values(findings.emplace_back(about("file.packed", Severity::info, file)), {{"packer", file.packer}});
    }
    if (const FileReport* foreign = find_first(report.files, [](const FileReport& file) {
            return file.format == "elf" && !file.system_seen && file.role != FileRole::plug_in;
        }))
        findings.push_back(about("loader.wrong-architecture/other-system", Severity::info, *foreign));
    append(findings, unchecked_libraries(report));
    return findings;
}

}  // namespace triage
