#include <algorithm>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"
#include "core/rules/loader/load_fixes.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

std::string kind_for_missing(const LoadFault& fault) {
    if (is_driver_library(fault.library))
        return "cuda.no-driver/library";
    if (fault.rule == SearchRule::interpreter)
        return "loader.library-missing/interpreter";
    if (fault.edge == EdgeKind::needed)
        return "loader.library-missing";
    if (fault.lazy)
        return "loader.library-missing/for-gpu";
    return fault.edge == EdgeKind::delay ? "loader.library-missing/delay" : "loader.library-missing/run-time";
}

std::string kind_for_symbol(const LoadFault& fault) {
    if (fault.library.empty())
        return fault.host_may_supply ? "loader.host-symbols" : "loader.symbol-missing/nowhere";
    if (library_family(fault.library) == LibraryFamily::cudnn && library_family(fault.importer) == LibraryFamily::cudnn)
        return "cudnn.version-mismatch/symbol";
    if (library_family(fault.library) == LibraryFamily::framework)
        return "loader.symbol-missing/abi";
    return is_driver_library(fault.library) ? "loader.symbol-missing/driver" : "loader.symbol-missing";
}

std::string kind_for(const LoadFault& fault) {
    switch (fault.kind) {
        case FaultKind::missing:
            return kind_for_missing(fault);
        case FaultKind::symbol:
            return kind_for_symbol(fault);
        case FaultKind::wrong_machine:
            return fault.lazy ? "loader.wrong-architecture/passed-over" : "loader.wrong-architecture";
        case FaultKind::unusable:
            return "loader.library-missing/unusable";
        case FaultKind::assembly:
            return "loader.library-missing/assembly";
        case FaultKind::stub:
            return "cuda.no-driver/stub";
        case FaultKind::mixed_parts:
            return library_family(fault.library) == LibraryFamily::cudnn ? "cudnn.version-mismatch/parts"
                                                                         : "loader.mixed-versions";
        default:
            return library_stem(fault.library) == "c" || library_stem(fault.library) == "m"
                       ? "loader.version-missing/glibc"
                       : "loader.version-missing";
    }
}

Severity severity_for(const LoadFault& fault, const Finding& finding, const FileReport& file, const Report& report) {
    // Whether a driver that is loaded at run time is missed is for the machine's own rules to say.
    const bool driver_at_run_time = fault.kind != FaultKind::stub && fault.edge != EdgeKind::needed &&
                                    is_driver_library(fault.library) && fault.symbols.empty();
    if (fault.optional || driver_at_run_time ||
        (finding.id == "loader.host-symbols" && file.role != FileRole::extension))
        return Severity::info;
    if (kind_of(finding) == "loader.library-missing/for-gpu")
        return report.targets.empty() ? Severity::info : Severity::warning;
    const bool may_never_matter =
        (fault.edge == EdgeKind::delay && fault.kind != FaultKind::symbol) || finding.id == "loader.mixed-versions";
    return may_never_matter || (fault.kind == FaultKind::wrong_machine && fault.lazy) ? Severity::warning
                                                                                      : Severity::error;
}

/// The newest of the missing names says most about what is needed.
std::string leading_symbol(const LoadFault& fault) {
    const auto age = [&fault](const std::string& name) {
        return fault.kind == FaultKind::version ? Version(name.substr(name.rfind('_') + 1)) : release_of_symbol(name);
    };
    Strings names = fault.symbols;
    std::sort(names.begin(), names.end(), [](const std::string& a, const std::string& b) {
        return std::pair(a.size(), a) < std::pair(b.size(), b);
    });
    const auto newest = std::max_element(names.begin(), names.end(),
                                         [&](const std::string& a, const std::string& b) { return age(a) < age(b); });
    // Of an allocator and its release, people search for the allocator.
    const std::string* allocator = find_first(
        names, [&](const std::string& name) { return contains(name, "alloc") && age(name) == age(*newest); });
    if (allocator != nullptr && fault.kind == FaultKind::symbol)
        return *allocator;
    return newest == names.end() ? "" : *newest;
}

Message describe_copy(const char* key, const std::string& path, const std::string& version, const std::string& origin,
                      SearchRule rule) {
    return {key, {{"copy", path}, {"copy_version", version}, {"origin", origin}, {"rule", name_of(rule)}}};
}

void add_evidence(Finding& finding, const LoadFault& fault) {
    const auto add = [&](Message message) { finding.evidence.push_back({std::move(message), 0, fault.library}); };
    if (!fault.path.empty())
        add(describe_copy(fault.kind == FaultKind::wrong_machine || fault.kind == FaultKind::unusable
                              ? "evidence.rejected-copy"
                              : "evidence.loaded-copy",
                          fault.path, fault.version, fault.origin, fault.rule));
    else if (fault.kind == FaultKind::missing)
        add({"evidence.not-found"});
    if (fault.symbols.size() > 1)
        add({"evidence.symbols", {{"symbols", shortlist(fault.symbols, 8)}}});
    if (finding.values.contains("introduced"))
        add({"evidence.introduced"});
    for (std::size_t i = 0; i < std::min<std::size_t>(fault.copies.size(), 2); ++i) {
        const Copy& copy = fault.copies[i];
        add(describe_copy(copy.suffices ? "evidence.good-copy" : "evidence.other-copy", copy.path, copy.version,
                          copy.origin, copy.rule));
    }
}

Finding finding_for(const Report& report, const FileReport& file, const LoadFault& fault) {
    const std::string symbol = leading_symbol(fault);
    const Copy* better = find_first(fault.copies, [](const Copy& copy) { return copy.suffices; });
    Finding finding = make_finding(kind_for(fault), Severity::error, Confidence::derived,
                                   {{"library", fault.library},
                                    {"path", fault.path},
                                    {"library_version", fault.version},
                                    {"file", file.path},
                                    {"importer", std::string(paths::name(fault.importer))},
                                    {fault.kind == FaultKind::version ? "version" : "symbol", symbol},
                                    {"introduced", release_of_symbol(symbol).text()},
                                    {"detail", fault.detail},
                                    {"machine", file.machine},
                                    {"better_path", better != nullptr ? better->path : ""},
                                    {"better_version", better != nullptr ? better->version : ""}});
    finding.severity = severity_for(fault, finding, file, report);
    if (finding.id == "loader.host-symbols" && finding.severity == Severity::error)
        set_kind(finding, "loader.symbol-missing/nowhere");
    if ((fault.kind == FaultKind::missing && !file.system_seen) ||
        (fault.kind == FaultKind::wrong_machine && fault.lazy))
        finding.confidence = Confidence::suspected;
    add_evidence(finding, fault);
    if (fault.kind == FaultKind::symbol && fault.lazy)
        finding.remarks.push_back({"remark.fails-at-first-call"});
    if (fault.kind == FaultKind::missing && !file.system_seen)
        finding.remarks.push_back({"remark.system-not-seen"});
    if (fault.optional)
        finding.remarks.push_back({"remark.optional-part"});
    advise_on_fault(finding, fault, file, report);
    return finding;
}

/// One wrong copy or absent library is one cause, however many files stumble over it.
bool same_cause(const Finding& a, const Finding& b) {
    const auto same = [&](const char* name) { return value_of(a.values, name) == value_of(b.values, name); };
    if (a.severity != b.severity)
        return false;
    if (a.id == b.id &&
        (a.id == "cudnn.version-mismatch" || (a.severity == Severity::info && !a.id.starts_with("cuda."))))
        return true;
    return a.values.contains("library") ? same("library") && same("path") && (a.id == b.id || a.values.contains("path"))
                                        : same("importer") && a.id == b.id;
}

}  // namespace

Findings load_faults(const Report& report) {
    constexpr std::size_t most_consequences = 50;
    constexpr std::size_t most_causes = 500;
    Findings findings;
    for (const FileReport& file : report.files) {
        for (std::size_t i = 0; i < file.faults.size() && findings.size() < most_causes; ++i) {
            Finding finding = finding_for(report, file, file.faults[i]);
            Finding* cause =
                find_first(findings, [&finding](const Finding& other) { return same_cause(other, finding); });
            if (cause == nullptr) {
                findings.push_back(std::move(finding));
                continue;
            }
            const auto repeats = [&finding](const Finding& other) {
                return other.id == finding.id && all_of(Strings{"importer", "library"}, [&](const std::string& name) {
                           return value_of(other.values, name) == value_of(finding.values, name);
                       });
            };
            ++cause->count;
            if (!repeats(*cause) && !any_of(cause->consequences, repeats) &&
                cause->consequences.size() < most_consequences)
                cause->consequences.push_back(std::move(finding));
        }
    }
    return findings;
}

}  // namespace triage
