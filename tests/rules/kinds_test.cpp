#include <set>

#include "core/knowledge/knowledge.h"
#include "core/model/findings.h"
#include "core/os/files.h"
#include "tests/support/harness.h"
#include "tests/support/kind_cases.h"
#include "tests/support/log_cases.h"

namespace triage::test {
namespace {

/// What a finding lacks to be of use; empty if nothing.
std::string gaps_in(const Finding& finding) {
    const bool needs_fix = finding.severity != Severity::info || finding.undecided;
    if (finding.title == finding.id)
        return kind_of(finding) + " has no title\n";
    return needs_fix && finding.fixes.empty() ? kind_of(finding) + " has no fix\n" : "";
}

std::string plainest_title(const std::string& id) {
    const auto* title = find_first(records().sentences, [&id](const auto& entry) {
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
        for (const LogPattern& pattern : records().patterns) {
            if (pattern.role == PatternRole::signature || !pattern.suspects.empty())
                note(judged(ReportKind::explain, logging(std::string(pattern.wordings.front().example))));
        }
        for (const LogCase& each : log_cases())
            note(judged(ReportKind::explain, logging(each.text)));
        for (const char* text : {"Done.", "Loading", "CUDA out of memory ... ok"})
            note(judged(ReportKind::explain, logging(text)));
        note(explain("\xCF\xD4\xB4\xE6"));
        for (const FaultRecord& fault : records().faults)
            mistakes += seen.contains(fault.kind) ? "" : fault.kind + " is never raised\n";
        QVERIFY2(mistakes.empty(), mistakes.c_str());
    }

    void every_kind_of_the_code_and_of_a_release_has_its_record() {
        for (const std::string_view kind : finding_kinds)
            QVERIFY2(kind_named(kind), kind.data());
        for (const std::string& kind : words(read_file(source_path("data/released_kinds.txt"))))
            QVERIFY2(kind_named(kind), kind.c_str());
    }

    void the_manual_lists_them_all() {
        std::map<std::string, Strings> reasons;
        for (const FaultRecord& fault : records().faults)
            append(reasons[std::string(before(fault.kind, "/"))], words(after(fault.kind, "/")));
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
