#include <set>

#include "core/base/embedded.h"
#include "core/knowledge/log_patterns.h"
#include "core/os/files.h"
#include "core/rules/findings.h"
#include "tests/support/harness.h"
#include "tests/support/kind_cases.h"
#include "tests/support/log_wordings.h"

namespace triage::test {
namespace {

/// What a finding lacks to be of use; empty if nothing.
std::string gaps_in(const Finding& finding) {
    const bool needs_fix = finding.severity != Severity::info || finding.undecided;
    if (finding.title == finding.id)
        return kind_of(finding) + " has no title\n";
    return needs_fix && finding.fixes.empty() ? kind_of(finding) + " has no fix\n" : "";
}

bool has_own_text(std::string_view kind) {
    const auto next = catalogue().lower_bound(std::string(kind) + ".");
    return next != catalogue().end() && next->first.starts_with(std::string(kind) + ".");
}

std::string plainest_title(const std::string& id) {
    const auto* title = find_first(catalogue(), [&id](const auto& entry) {
        return entry.first.ends_with(".title") && before(before(entry.first, ".title"), "/") == id;
    });
    return title != nullptr ? std::string(title->second.back().english) : "";
}

}  // namespace

class KindsTest : public QObject {
    Q_OBJECT

private slots:
    void every_id_and_reason_is_raised_with_a_title_and_a_fix() {
        std::set<std::string> seen;
        std::string mistakes;
        const auto note = [&](const Report& report) {
            for (const Finding& finding : report.findings) {
                seen.insert({finding.id, kind_of(finding)});
                mistakes += gaps_in(finding);
            }
        };
        for (const KindCase& each : kind_cases()) {
            const Report report = judged(ReportKind::check, each.facts);
            if (report.findings.empty() || !is_kind(report.findings.front(), each.kind))
                mistakes += std::string(each.kind.name()) + " was expected, not: " + raised(report) + "\n";
            note(report);
        }
        for (const WordedPattern& pattern : log_patterns_with_wordings()) {
            if (pattern.role == PatternRole::signature || pattern.gives.contains("family"))
                note(judged(ReportKind::explain, logging(pattern.wordings.front().example)));
        }
        for (const char* text : {"Done.", "Loading", "CUDA out of memory ... ok"})
            note(judged(ReportKind::explain, logging(text)));
        note(explain("\xCF\xD4\xB4\xE6"));
        for (const std::string_view kind : finding_kinds)
            mistakes += seen.contains(std::string(kind)) ? "" : std::string(kind) + " is never raised\n";
        QVERIFY2(mistakes.empty(), mistakes.c_str());
    }

    void the_catalogue_and_the_commands_are_held_to_the_list() {
        for (const std::string_view kind : finding_kinds)
            QVERIFY2(!contains(kind, "/") || (has_own_text(kind) && FindingKind::named(before(kind, "/"))),
                     kind.data());
        for (const auto& [key, wordings] : catalogue()) {
            const std::string section = key.substr(0, key.rfind('.'));
            QVERIFY2(!contains(section, ".") || FindingKind::named(section), key.c_str());
        }
        for (const Strings& row : embedded_table("commands", 4)) {
            for (const std::string& pattern : words(row[0]))
                QVERIFY2(any_of(finding_kinds,
                                [&pattern](std::string_view kind) { return glob_match(before(pattern, "@"), kind); }),
                         pattern.c_str());
        }
    }

    void the_manual_lists_them_all() {
        std::map<std::string, Strings> reasons;
        for (const std::string_view name : finding_kinds)
            append(reasons[std::string(before(name, "/"))], words(after(name, "/")));
        std::string table;
        for (const auto& [id, list] : reasons)
            table +=
                "| [`" + id + "`](findings/" + id + ".md) | " + plainest_title(id) + " | " + join(list, ", ") + " |\n";
        const std::string path = source_path("../docs/findings.md");
        const std::string rule = "|---|---|---|\n";
        if (qEnvironmentVariableIsSet("GPUTRIAGE_UPDATE_DOCS"))
            os::write_atomically(path, std::string(before(read_file(path), rule)) + rule + table);
        QVERIFY2(after(read_file(path), rule) == table, "run this test with GPUTRIAGE_UPDATE_DOCS=1");
    }
};

TRIAGE_TEST(KindsTest)

}  // namespace triage::test

#include "kinds_test.moc"
