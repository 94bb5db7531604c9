#include "core/base/shell.h"
#include "tests/support/harness.h"

namespace triage::test {

class HardConditionsTest : public QObject {
    Q_OBJECT

    const std::string error = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n";

private slots:
    void an_error_is_found_under_any_noise() {
        std::string noise;
        for (int i = 0; i < 6000; ++i) {
            std::string word;
            for (int rest = i + 676; rest > 0; rest /= 26)
                word += static_cast<char>('a' + rest % 26);
            noise +=
                "W tensorflow/dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'; dlerror: "
                "libnvinfer.so.7: cannot open shared object file: " +
                word + "\n";
        }
        COMPARE_TEXT(explain(noise + error + noise).findings.at(0).id, "cuda.no-kernel-image");
    }

    void a_compressed_log_or_one_with_holes_gives_the_plain_ones_answer() {
        SKIP_WITHOUT("zstd")
        const Scratch scratch;
        const std::string clean = raised(explain("start\n" + error));
        scratch.write("a.log", "start\n" + error);
        scratch.write("holes.log",
                      std::string(70001, '\0') + "start\n" + std::string(3, '\0') + error + std::string(4096, '\0'));
        scratch.build(
            "gzip -k a.log; xz -k a.log; zstd -q a.log; bzip2 -k a.log; iconv -t UTF-16 a.log >wide.log; head -c 4096 "
            "/dev/zero >>wide.log");
        for (const char* name : {"a.log.gz", "a.log.xz", "a.log.zst", "a.log.bz2", "holes.log", "wide.log"}) {
            const Request request = request_for(scratch.path(name));
            QVERIFY2(request.kind == ReportKind::explain, name);
            COMPARE_TEXT(raised(run(request)), clean);
        }
        VERIFY_CONTAINS(scratch.shell(gputriage_command() + " explain - --json - <a.log.gz").output,
                        "cuda.no-kernel-image");
        scratch.build("tar -czf logs.tar.gz a.log; head -c 30 a.log.gz >cut.gz");
        QCOMPARE(request_for(scratch.path("logs.tar.gz")).kind, ReportKind::check);
        COMPARE_TEXT(refusal({.kind = ReportKind::explain, .paths = {scratch.path("cut.gz")}}), "error.bad-archive");
    }

    void a_word_of_a_command_reaches_plain_sh_unchanged() {
        SKIP_WITHOUT("sh")
        for (const std::string word : {"a b", "it's", "-\x1b[2J%s\\n$(id)`id`", "two\nlines\n", "\xff\t'\"7"})
            COMPARE_TEXT(run_program("sh", {"-c", "printf %s " + quote_sh(word)}).output, word);
    }

    void our_own_lack_of_handles_or_memory_is_not_blamed_on_a_file() {
        SKIP_WITHOUT("sh")
#ifdef __SANITIZE_ADDRESS__
        QSKIP("the sanitizer needs handles and address space of its own");
#endif
        const Scratch scratch;
        scratch.build(
            "mkdir -p app/sub; for i in 1 2 3 4 5 6; do lib app/sub/lib$i.so 'int f(){}'; done; zip -qr app.zip app; "
            "tar -czf app.tgz app");
        Strings limits{"-n 4", "-n 5", "-n 6"};
        for (int kilobytes = 56000; kilobytes < 100000; kilobytes += 3000)
            limits.push_back("-v " + std::to_string(kilobytes));
        for (const std::string& limit : limits) {
            for (const char* subject : {"app", "app.zip", "app.tgz"}) {
                const Finished finished = scratch.shell("ulimit " + limit + "; exec " + gputriage_command() +
                                                        " check --gpu T4 --fail-on unknown --lang en " + subject);
                const bool is_ours =
                    contains(finished.errors, "not enough memory") || contains(finished.errors, "ulimit -n");
                // Under the lowest limits the system cannot even load the program.
                QVERIFY2(finished.status == 0 || finished.status == 127 || (finished.status == 2 && is_ours),
                         (limit + " " + subject + ": " + finished.output + finished.errors).c_str());
            }
        }
    }

    void a_report_of_any_size_that_is_written_opens_again() {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("270 MiB of JSON takes minutes under the sanitizer");
#endif
        const Scratch scratch;
        Report report{.kind = ReportKind::check};
        report.files.resize(270, {.path = std::string(1 << 20, 'p'), .libraries = {{.name = "libx.so"}}});
        save(report, Format::json, {}, scratch.path("large.json"));
        const Report opened = load_report(scratch.path("large.json"));
        QCOMPARE(opened.files.size(), 270U);
        COMPARE_TEXT(opened.files.back().libraries.at(0).name, "libx.so");
    }

    void the_members_of_a_large_zip_are_all_read() {
        SKIP_WITHOUT("sh")
        const Scratch scratch;
        scratch.build(
            "mkdir app; lib one.so 'int f(){}'; for i in 1 2 3 4 5 6 7 8 9; do head -c 1500000 /dev/urandom | base64 | "
            "cat "
            "one.so - >app/lib$i.so; done; zip -qr app.zip app");
        const Report report = check(scratch.path("app.zip"), {.gpus = {"T4"}});
        QCOMPARE(report.files.size(), 9U);
        QCOMPARE(report.status, Status::ok);
        std::string bytes = read_file(scratch.path("app.zip"));
        bytes[bytes.size() / 2] = static_cast<char>(bytes[bytes.size() / 2] ^ 1);
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = {scratch.write("app.zip", bytes)}, .gpus = {"T4"}}),
                     "error.bad-archive");
    }

    void bash_completes_commands_and_their_options() {
        SKIP_WITHOUT("bash")
        const auto completed = [](const std::string& line, int word) {
            return run_program(
                       "bash",
                       {"-c", "eval \"$(" + gputriage_command() + " completion bash)\"; COMP_WORDS=(gputriage " + line +
                                  "); COMP_CWORD=" + std::to_string(word) + "; _gputriage; echo ${COMPREPLY[*]}"})
                .output;
        };
        COMPARE_TEXT(completed("adv", 1), "advise\n");
        COMPARE_TEXT(completed("check --tr", 2), "--trial\n");
        COMPARE_TEXT(completed("check --gp", 2), "--gpu\n");
        COMPARE_TEXT(completed("run -- python --gp", 4), "\n");
    }

    void zsh_takes_the_completions() {
        SKIP_WITHOUT("zsh")
        const Finished done = run_program(
            "zsh", {"-fc", "eval \"$(" + gputriage_command() + " completion zsh)\"; echo $_comps[gputriage]"});
        COMPARE_TEXT(done.errors, "");
        VERIFY_CONTAINS(done.output, "_gputriage");
    }

    void fish_completes_commands_and_their_options() {
        SKIP_WITHOUT("fish")
        for (const auto& [line, expected] : Values{{"adv", "advise"}, {"check --tr", "--trial"}}) {
            const Finished done = run_program(
                "fish",
                {"-Nc", gputriage_command() + " completion fish | source; complete -C 'gputriage " + line + "'"});
            COMPARE_TEXT(std::string(before(done.output, "\t")), expected);
        }
    }
};

TRIAGE_TEST(HardConditionsTest)

}  // namespace triage::test

#include "hard_conditions_test.moc"
