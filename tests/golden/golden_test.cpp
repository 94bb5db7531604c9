// Today's answers, word for word, so that every change of output is deliberate.
// To accept a change: GPUTRIAGE_UPDATE_GOLDEN=1 build/bin/core-tests GoldenTest, then read the diff.

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "core/base/paths.h"
#include "core/os/files.h"
#include "core/os/system.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

QString portable(const std::string& text) {
    return QString::fromStdString(
        replace_all(replace_all(text, fixture_path(""), "FIXTURES"), source_path(""), "TESTS"));
}

void add_step(QJsonArray& lines, const char* label, const Fix& fix) {
    if (fix.action)
        lines.append(portable(label + fix.action.text));
    for (const Command& command : fix.commands)
        lines.append(portable("  " + name_of(command.shell) + "> " + command.text));
}

QJsonArray answer_of(const Finding& finding) {
    Strings values;
    for (const auto& [name, text] : finding.values)
        values.push_back(name + "=" + text);
    QJsonArray lines{portable(join({name_of(finding.severity), name_of(finding.confidence), finding.id,
                                    "x" + std::to_string(finding.count), finding.title},
                                   " ")),
                     portable(join(values, "; "))};
    for (const Evidence& evidence : finding.evidence)
        lines.append(portable(evidence.line > 0 ? "line " + std::to_string(evidence.line) : evidence.message.text));
    for (const Message& remark : finding.remarks)
        lines.append(portable(remark.key));
    for (const Fix& fix : finding.fixes)
        add_step(lines, "fix: ", fix);
    add_step(lines, "verify: ", finding.verify);
    for (const Finding& consequence : finding.consequences)
        lines.append(portable("then " + consequence.id + " " + consequence.title));
    return lines;
}

QJsonArray answer_of(const Report& report) {
    Strings checks;
    for (const Check& check : report.checks)
        checks.push_back(std::string(after(check.subject.key, ".")) + " " + name_of(check.state));
    QJsonArray answer{portable(name_of(report.status) + " " + report.summary.key), portable(join(checks, ", "))};
    if (!report.files.empty())
        answer.append(portable(verdicts(report)));
    for (const Finding& finding : report.findings)
        answer.append(answer_of(finding));
    return answer;
}

class Answers {
public:
    void add(const std::string& name, const Report& report) { answers_[portable(name)] = answer_of(report); }

    /// The cases whose answer is not the saved one.
    std::string changes(const char* file) const {
        const std::string path = source_path("golden/" + std::string(file));
        if (qEnvironmentVariableIsSet("GPUTRIAGE_UPDATE_GOLDEN"))
            os::write_atomically(path, QJsonDocument(answers_).toJson().toStdString());
        const QJsonObject saved = QJsonDocument::fromJson(QByteArray::fromStdString(read_file(path))).object();
        std::string changed = saved.size() == answers_.size() ? "" : "the number of cases\n";
        for (const QString& name : answers_.keys()) {
            if (saved[name] != answers_[name])
                changed += name.toStdString() + QJsonDocument(answers_[name].toArray()).toJson().toStdString();
        }
        return changed;
    }

private:
    QJsonObject answers_;
};

#define VERIFY_UNCHANGED(answers, file) QVERIFY2((answers).changes(file).empty(), (answers).changes(file).c_str())

}  // namespace

class GoldenTest : public QObject {
    Q_OBJECT

    /// Copies of a library in the developer's own environments would show in the answers.
    const ScopedVariable home_{"HOME", "/nonexistent"};

private slots:
    void initTestCase() {
        if (os::is_windows)
            QSKIP("the saved answers hold Linux's paths and shell");
    }

    void gpu_code() {
        Answers answers;
        for (const std::string& path : files_in(source_path("data/driver"))) {
            if (!path.ends_with(".fatbin"))
                continue;
            answers.add(path + " on an H100", check(path, {.gpus = {"H100"}, .driver = "550.54"}));
            answers.add(path + " on a P40", check(path, {.gpus = {"P40"}}));
        }
        VERIFY_UNCHANGED(answers, "gpu_code.json");
    }

    void loads() {
        Answers answers;
        const std::string old_runtime = fixture_path("old");
        const std::string new_runtime = fixture_path("new");
        for (const std::string& path : {new_runtime, old_runtime + ":" + new_runtime})
            answers.add(path, check(fixture_path("app/program"),
                                    {.gpus = {"T4"}, .driver = "470.57", .environment = {{"LD_LIBRARY_PATH", path}}}));
        VERIFY_UNCHANGED(answers, "loads.json");
    }

    void machines() {
        Answers answers;
        const ScopedVariable path("LD_LIBRARY_PATH", fixture_path("drivers"));
        for (const char* mode : {"", "accept-all", "init=34", "init=802", "init=803", "init=804", "init=999"}) {
            const ScopedVariable fake("GPUTRIAGE_FAKE", mode);
            answers.add(std::string("fake driver ") + mode,
                        check(source_path("data/driver/cu12.9-sm_70.fatbin"), {.trial = true}));
        }
        for (const char* name : {"inspect", "stub", "compat", "conv", "cudnn-system-ops", "cudnn-system-parts"}) {
            const Report saved = load_report(source_path("data/reports/1/" + std::string(name) + ".json"));
            Report report = diagnose(saved.kind, saved);
            localise(report, Language::english);
            answers.add(name, report);
        }
        VERIFY_UNCHANGED(answers, "machines.json");
    }

    void every_released_command_and_option_is_still_offered() {
        for (const std::string& row : words(read_file(source_path("golden/options.tsv")), "\n")) {
            const Finished help = run_gputriage(words(std::string(before(row, "\t")) + " --help"));
            QCOMPARE(help.status, 0);
            for (const std::string& option : words(after(row, "\t")))
                QVERIFY2(has(words(help.output, " ,\n"), option), option.c_str());
        }
    }
};

TRIAGE_TEST(GoldenTest)

}  // namespace triage::test

#include "golden_test.moc"
