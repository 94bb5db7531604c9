#include "core/fixes/steps.h"
#include "tests/support/bench.h"
#include "tests/support/kind_cases.h"
#include "tests/support/python_environment.h"

namespace triage::test {
namespace {

/// A program that has worked, with a package that it uses and one that it does not.
struct Project : Bench {
    Project() {
        install("1.0", "def blur(): pass");
        write("job.py", "import imaging\nimaging.blur()\n");
        build("touch -d '3 days ago' job.py " + venv.site() + "/*.dist-info");
    }

    void install(const std::string& version, const std::string& code) const {
        venv.build("rm -rf imaging* other*; mkdir imaging other; echo '" + code +
                   "' >imaging/__init__.py; touch other/a.py\n" + "record imaging-" + version +
                   " imaging; record other-" + version + " other");
    }

    Report started(const std::string& options = {}) {
        return watched(options + " " + venv.prefix() + "/bin/python -B job.py --token swordfish", state());
    }

    std::string state() const { return "XDG_STATE_HOME=" + path("state"); }

    Venv venv;
};

}  // namespace

class HistoryTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        SKIP_WITHOUT_TRACING
        SKIP_WITHOUT("python3")
    }

    void the_change_that_the_failure_involves_leads_and_going_back_is_the_fix() {
        Project p;
        COMPARE_TEXT(p.started().history.notes.at(0).key, "history.first-time");
        QVERIFY(p.started().history.notes.empty());
        p.install("2.0", "");
        const Report report = p.started();
        COMPARE_TEXT(raised(report) + " " + value(report, "what"), "error run.changed imaging");
        VERIFY_CONTAINS(first_fix(report), "imaging==1.0");
        VERIFY_CONTAINS(report.findings[0].ruled_out.at(0).text, "other");
        const std::string pasted =
            p.shell(p.venv.prefix() + "/bin/python -B job.py 2>log || true; VIRTUAL_ENV=" + p.venv.prefix() + " " +
                    p.state() + " " + gputriage_command() + " explain log")
                .output;
        VERIFY_CONTAINS(pasted, "imaging==1.0");
    }

    void the_users_own_new_mistake_is_not_blamed_on_a_package() {
        Project p;
        p.started();
        p.install("2.0", "def blur(): pass");
        p.write("job.py", "import imaging\n[][1]\n");
        p.build("touch -d '1 minute' job.py");
        QVERIFY(!contains(raised(p.started()), "run.changed"));
    }

    void a_new_environment_has_no_changes() {
        Project p;
        p.install("2.0", "");
        QVERIFY(!contains(raised(p.started()), "run.changed"));
    }

    void it_is_private_and_holds_no_argument_and_can_be_turned_off() {
        Project p;
        p.started("--no-history");
        QVERIFY(p.shell("test -e state").status != 0);
        p.started();
        COMPARE_TEXT(p.shell("stat -c %a state/gputriage/history; grep -rc swordfish state | cut -d: -f2").output,
                     "700\n0\n");
    }

    void a_damaged_one_is_set_aside_with_a_message() {
        Project p;
        p.started();
        p.build("truncate -s 40 state/gputriage/history/*");
        COMPARE_TEXT(p.started().history.notes.at(0).key, "history.damaged");
        COMPARE_TEXT(p.shell("ls state/gputriage/history | sed 's/^[^.]*//'").output, ".json\n.json.damaged\n");
    }

    void runs_side_by_side_and_kills_leave_it_whole() {
        Bench b;
        const std::string state = "export XDG_STATE_HOME=$PWD/state;";
        b.shell(state + "for i in $(seq 10 49); do timeout -s KILL 0.0$i " + gputriage_command() +
                " run true & test $((i % 4)) = 0 && wait; done; wait");
        QVERIFY(!any_of(b.watched("true", state).history.notes,
                        [](const Message& each) { return each.key == "history.damaged"; }));
        QVERIFY(remembered_run_from_json(b.shell("cat state/gputriage/history/*.json").output));
    }

    void every_saved_format_opens_whole() {
        for (const std::string& path : files_in(source_path("data/history/1")))
            COMPARE_TEXT(to_json(remembered_run_from_json(read_file(path)).value_or(RememberedRun())), read_file(path));
    }

    void an_update_of_what_was_just_updated_is_not_advised_and_a_restart_comes_first() {
        Facts facts = logging("CUDA driver version is insufficient for CUDA runtime version");
        facts.trail.origin = TextOrigin::here;
        facts.changes = {{"driver", "550.54", "580.65", "", ChangeKind::driver, 1, Involvement::loaded}};
        const Report report = judged(ReportKind::explain, facts);
        QVERIFY(!any_of(report.findings.at(0).fixes,
                        [](const Fix& fix) { return driver_update_in(fix.steps) != nullptr; }));
        facts.history.awaits_restart = true;
        COMPARE_TEXT(raised(judged(ReportKind::explain, facts)), "error run.changed/restart");
    }
};

TRIAGE_TEST(HistoryTest)

}  // namespace triage::test

#include "history_test.moc"
