#include "core/base/shell.h"
#include "tests/support/harness.h"

namespace triage::test {

/// A person at a shell sees a watched command behave as it does alone. Each dialogue is held both ways.
class TerminalTest : public QObject {
    Q_OBJECT

    /// "<text" is awaited and ">keys" typed. "$run" stands before the command. Returns what never showed, if anything.
    std::string hold(const Strings& dialogue) const {
        std::string steps;
        for (const std::string& step : dialogue)
            steps += " " + quote_sh(step);
        for (const std::string run : {"", "./gputriage run --"}) {
            const Finished done = scratch_.shell(
                "export TMPDIR=$PWD run='" + run + "' TERM=xterm LESS= HISTFILE= PS1='ready: '\n" +
                "./typist '<ready: '" + steps + " $'>echo all\"\"done; exit 0\\r' '<alldone' -- bash --norc -i");
            if (done.status != 0)
                return run + ": " + done.errors;
        }
        return {};
    }

    Scratch scratch_;

private slots:
    void initTestCase() {
        SKIP_WITHOUT("gcc")
        scratch_.build("gcc -w -o typist " + quote_sh(source_path("fixtures/typist.c")) + " -lutil; ln -s " +
                       gputriage_command() + " gputriage");
        scratch_.write("nap", "echo napping; exec sleep 100");
        scratch_.write("ask", "echo asking; read line; echo \"got $line.\"");
    }

    void less_pages() {
        SKIP_WITHOUT("less")
        COMPARE_TEXT(
            hold({">$run sh -c 'seq 200 | less'\r", "<23\r\n", "> ", "<46\r\n", ">\r", "<47\r\n", ">q", "<ready: "}),
            "");
        // less itself puts off a signal that comes before it waits for a key.
        COMPARE_TEXT(hold({">seq 200 >lines; $run less lines\r", "<23\r\n", "~", ">\x1a", "<Stopped",
                           "<ready: ", ">fg\r", "<23\r\n", "> ", "<46\r\n", ">q", "<ready: "}),
                     "");
    }

    void more_pages() {
        SKIP_WITHOUT("more")
        COMPARE_TEXT(hold({">$run sh -c 'seq 200 | more'\r", "<More", "> ", "<40\r\n", "<More", ">q", "<ready: "}), "");
    }

    void a_reader_further_down_the_pipe_keeps_its_keys() {
        COMPARE_TEXT(hold({">$run sh nap | { read a; sh ask </dev/tty; }\r", "<asking", ">mine\r", "<got mine.",
                           ">\x03", "<ready: "}),
                     "");
    }

    void a_shell_inside_has_job_control() {
        COMPARE_TEXT(hold({">sh -c '$run env PS1=in\\ner: bash --norc -i; echo after $?'\r", "<inner:", ">sh nap\r",
                           "<napping", ">\x1a", "<Stopped", "<inner:", ">bg\r", "<inner:", ">kill %1; sh nap\r",
                           "<napping", ">\x03", "<inner:", ">exit 0\r", "<after 0", "<ready: "}),
                     "");
    }

    void a_command_that_stops_itself_gives_the_prompt_back() {
        COMPARE_TEXT(hold({">$run sh -c 'kill -TSTP $$; sh ask'\r", "<Stopped", "<ready: ", ">echo $?\r", "<148",
                           ">fg\r", "<asking", ">on\r", "<got on.", "<ready: "}),
                     "");
        // As an editor does, under a script.
        COMPARE_TEXT(hold({">sh -c '$run sh -c \"kill -TSTP 0; sh ask\"; true'\r", "<Stopped", "<ready: ", ">fg\r",
                           "<asking", ">on\r", "<got on.", "<ready: "}),
                     "");
    }

    void a_job_in_the_background_waits_for_the_terminal() {
        COMPARE_TEXT(hold({">set -b; $run sh ask &\r", "<Stopped", ">fg\r", "<fg", "<sh ask", ">late\r", "<got late.",
                           "<ready: "}),
                     "");
    }

    void a_job_can_be_frozen_and_killed_from_outside() {
        scratch_.write("becomes",
                       "until grep -q \"State:.$1\" /proc/$(cat pid)/status; do sleep 0.05; done; echo became");
        scratch_.write("goes", "while grep -qs 'State:.[^Z]' /proc/$(cat pid)/status; do sleep 0.05; done; echo gone");
        COMPARE_TEXT(hold({">$run sh -c 'echo $$ >pid; exec sh nap' &\r", "<napping",
                           ">kill -STOP %1; sh becomes '[tT]'\r", "<became", ">kill -CONT %1; sh becomes S\r",
                           "<became", ">kill -KILL %1; sh goes\r", "<gone", "<ready: "}),
                     "");
    }

    void ctrl_c_ends_the_callers_loop() {
        for (const std::string place : {"", " 2>&1 | cat"}) {
            COMPARE_TEXT(hold({">bash -c 'for i in 1 2; do $run sh nap; done; true'" + place + "\r", "<napping",
                               ">\x03", "<ready: "}),
                         "");
        }
        COMPARE_TEXT(
            hold({">for i in 1 2; do $run sh nap; done\r", "<napping", ">\x03", "<ready: ", ">echo $?\r", "<130"}), "");
    }

    void lines_are_echoed_once_and_a_password_never() {
        COMPARE_TEXT(
            hold({">$run sh -c 'sh ask; stty -echo; sh ask; stty echo; wc -l'\r", "<asking", ">one\r",
                  "<\r\none\r\ngot one.\r\nasking", ">two\r", "<\r\ngot two.", ">a\rb\r\x04", "<2\r\n", "<ready: "}),
            "");
    }

    void a_program_that_only_polls_gets_its_line() {
        COMPARE_TEXT(hold({">$run bash -c 'echo $((6*7)); until read -t 0; do sleep 0.05; done; sh ask'\r", "<42",
                           ">now\r", "<got now.", "<ready: "}),
                     "");
    }

    void what_is_typed_ahead_is_left_for_the_shell() {
        if (scratch_.shell("[ $UID = 0 ] || ! grep -q 0 /proc/sys/dev/tty/legacy_tiocsti").status != 0)
            QSKIP("this kernel does not let keys be given back");
        COMPARE_TEXT(hold({">$run sh -c 'echo $((6*7)); sleep 1'\r", "<42", ">a=4\recho $((a*a*a))\r", "<64\r\n"}), "");
    }

    void a_server_that_is_left_behind_goes_on() {
        COMPARE_TEXT(hold({">$run sh -c '(sleep 1; echo $((6*7))) &'\r", "<ready: ", "<42\r\n"}), "");
    }
};

TRIAGE_TEST(TerminalTest)

}  // namespace triage::test

#include "terminal_test.moc"
