#include "tests/support/harness.h"

namespace triage::test {
namespace {

/// In a script, "watched" is `gputriage run --` with its traces under tmp/, and "await FILE" waits for that file.
Finished with_watched(const Scratch& scratch, const std::string& script) {
    return scratch.shell("mkdir -p tmp; export TMPDIR=$PWD/tmp; gputriage=" + gputriage_command() + R"(
        watched() { "$gputriage" run -- "$@"; }
        await() { for _ in $(seq 600); do [ -e "$1" ] && return; sleep 0.05; done; return 1; }
        )" + script);
}

std::string output_of(const std::string& script) {
    return with_watched(Scratch(), script).output;
}

}  // namespace

/// A watched program must behave as it does alone.
class WatchTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { SKIP_WITHOUT("gcc") }

    void input_and_output_pass_unchanged() {
        const Scratch scratch;
        const Finished done = with_watched(scratch, R"(head -c 3000000 /dev/urandom >in
            watched sh -c 'cat; printf "50%%\r100%%" >&2' <in >out; cmp in out; ls -A tmp)");
        QCOMPARE(done.status, 0);
        COMPARE_TEXT(done.output, "");
        QVERIFY(done.errors.starts_with("50%\r100%\n"));
    }

    void the_commands_options_are_its_own() {
        COMPARE_TEXT(output_of(R"("$gputriage" run echo --json - --lang xx -- '' 'a b')"),
                     "--json - --lang xx --  a b\n");
    }

    void json_on_standard_output_holds_nothing_else() {
        const Finished done = run_gputriage({"run", "--json", "-", "--", "echo", "spoken"});
        QVERIFY(done.output.starts_with("{"));
        QVERIFY(done.errors.starts_with("spoken\n"));
    }

    void a_script_keeps_its_own_descriptors() {
        COMPARE_TEXT(output_of("watched sh -c 'exec 3>three 4>four; ls >/dev/null; echo mine >&3'; cat three four"),
                     "mine\n");
        COMPARE_TEXT(output_of("watched ls /proc/self/fd 7<&0"), output_of("ls /proc/self/fd 7<&0"));
    }

    void a_program_may_close_every_descriptor() {
        COMPARE_TEXT(output_of(R"(lib late.so 'int late;'
            exe app '#include <dlfcn.h>
                int main() { for (int i = 0; i < 1024; ++i) close(i);
                             for (int i = 0; i < 9; ++i) creat("mine", 0600);
                             return !dlopen("./late.so", 2); }' -ldl
            watched ./app; wc -c <mine)"),
                     "0\n");
    }

    void a_child_outlives_the_command_and_still_writes() {
        COMPARE_TEXT(output_of(R"sh(export -f await
            watched bash -c '(await go; grep TracerPid /proc/self/status; echo x >"$CUDA_LOG_FILE"; touch over) &' >out
            touch go; await over; sleep 0.3; cat out; ls -A tmp)sh"),
                     "TracerPid:\t0\n");
    }

    void the_users_own_loader_trace_is_kept() {
        COMPARE_TEXT(
            output_of("LD_DEBUG=libs LD_DEBUG_OUTPUT=trace watched sh -c 'echo $LD_DEBUG; ls trace.$$ | wc -l'"),
            "libs\n1\n");
    }

    void a_signal_reaches_the_command_once() {
        COMPARE_TEXT(output_of(R"("$gputriage" run sh -c 'trap "echo told; n=1" TERM; touch up
                                                          until [ $n ]; do sleep 0.05; done; sleep 0.5; exit 9' &
            await up; kill $!; wait $! || echo $?; ls -A tmp)"),
                     "told\n130\n");
    }

    void ignored_and_blocked_signals_are_inherited() {
        const std::string show = " grep -E 'Sig(Ign|Blk)' /proc/self/status";
        COMPARE_TEXT(output_of("trap '' HUP; watched" + show), output_of("trap '' HUP;" + show));
    }

    void a_reader_that_leaves_ends_the_writer() { COMPARE_TEXT(output_of("watched yes | head -n 1"), "y\n"); }

    void a_terminal_stays_a_terminal() {
        SKIP_WITHOUT("script")
        const std::string seen = output_of(R"(export gputriage
            script -qec 'stty cols 77; $gputriage run sh -c "test -t 0 -a -t 1 -a -t 2 && stty size <&1"' /dev/null)");
        VERIFY_CONTAINS(seen, " 77\r\n");
    }
};

TRIAGE_TEST(WatchTest)

}  // namespace triage::test

#include "watch_test.moc"
