#include "core/engine/saved_reports.h"
#include "tests/support/harness.h"

namespace triage::test {

class OutputFilesTest : public QObject {
    Q_OBJECT

    static Finished in(const Scratch& scratch, const std::string& script) {
        return scratch.shell("g() { " + gputriage_command() + " \"$@\"; }\n" + script);
    }

    static std::string contents(const Scratch& scratch) {
        return scratch.shell("find . -type l; find . -type f | sort | xargs cksum").output;
    }

private slots:
    void nothing_is_written_over_but_an_empty_file_or_a_report() {
        SKIP_WITHOUT("gcc")
        const Scratch scratch;
        scratch.build(
            "lib deps/libdep.so ''; lib app/libx.so '' -Ldeps -ldep -Wl,-rpath,$PWD/deps; ln app/libx.so hard\n"
            "echo note >app/LICENSE; echo '# Mine' >app/README.md; echo '{\"format\": 2}' >app/config.json\n"
            "echo 'no kernel image is available' | tee a.log >b.log; ln -s b.log link; ln -s gone dangling\n"
            "printf -- '-r base.txt\\n-r empty.txt\\ntorch\\n' >requirements.txt; echo numpy >base.txt; : >empty.txt\n"
            "echo '<!DOCTYPE html><html lang=en><title>Mine</title></html>' >page.html");
        in(scratch,
           "g explain a.log --json r.json --markdown r.md || :; (cat r.md; echo Mine) >after.md\n"
           "(echo Mine; cat r.md) >before.md");
        const std::string before = contents(scratch);
        for (const auto& [arguments, cause] :
             Values{{"check app --json app/libx.so", "is an input"},
                    {"check app --html app/LICENSE", "is an input"},
                    {"check app --markdown app/README.md", "is an input"},
                    {"check app --json app/config.json", "is an input"},
                    {"check app --json hard", "is not a report"},
                    {"check app/libx.so --markdown deps/libdep.so", "is not a report"},
                    {"check --json deps/libdep.so app/libx.so", "is not a report"},
                    {"check requirements.txt --gpu T4 --markdown base.txt", "is not a report"},
                    {"check requirements.txt --gpu T4 --markdown empty.txt", "is an input"},
                    {"explain - --json a.log <a.log", "is an input"},
                    {"explain ./a.log --html a.log", "is an input"},
                    {"explain --json b.log a.log", "is not a report"},
                    {"explain a.log --json link", "is not a report"},
                    {"explain a.log --json dangling", "is a link"},
                    {"explain a.log --html page.html", "is not a report"},
                    {"explain a.log --markdown after.md", "is not a report"},
                    {"explain a.log --markdown before.md", "is not a report"},
                    {"explain a.log --json new.json --html page.html", "is not a report"},
                    {"explain a.log --json x --html app/../x", "two outputs"},
                    {"show r.json --redact --json r.json", "is an input"},
                    {"show - --json r.json <r.json", "is an input"},
                    {"diff r.json r.json --json r.json", "is an input"},
                    {"run --json r.json -- touch ran <r.json", "is an input"},
                    {"run --json r.json -- sh -c 'touch ran; cat <r.json'", "is an input"},
                    {"run --json a.log -- touch ran", "is not a report"},
                    {"run --json app -- touch ran", "is a folder"},
                    {"run --json no/such/r.json -- touch ran", "cannot be written"}}) {
            const Finished done = in(scratch, "g " + arguments);
            QVERIFY2(done.status == 2 && contains(done.errors, cause), (arguments + ": " + done.errors).c_str());
            QVERIFY2(contents(scratch) == before, arguments.c_str());
        }
    }

    void what_a_watched_command_wrote_is_kept() {
        SKIP_WITHOUT("bash")
        const Scratch scratch;
        const Finished done = in(scratch, "g run --json out.json -- sh -c 'echo result >out.$0' json");
        QCOMPARE(done.status, 2);
        VERIFY_CONTAINS(done.errors, "The command ended well");
        COMPARE_TEXT(read_file(scratch.path("out.json")), "result\n");
    }

    void every_form_replaces_every_other_also_in_the_checked_folder() {
        const Scratch scratch;
        scratch.copy(source_path("data/driver/cu13.0-sm_90.fatbin"), "a.fatbin");
        const std::string report = scratch.write("report", "");
        for (const char* language : {"en", "zh-CN"}) {
            for (const char* form : {"--json", "--html", "--markdown", "--markdown"}) {
                const Finished done =
                    run_gputriage({"check", scratch.path(), "--gpu", "H100", "--lang", language, form, report});
                QVERIFY2(done.status == 0, done.errors.c_str());
            }
        }
        VERIFY_CONTAINS(read_file(report), "没有发现");
    }

    void what_earlier_releases_wrote_is_ours() {
        for (const char* folder : {"data/reports/shared-0.2", "data/reports/1"}) {
            QVERIFY(!files_in(source_path(folder)).empty());
            for (const std::string& path : files_in(source_path(folder)))
                QVERIFY2(is_our_output(path), path.c_str());
        }
    }

    void an_open_descriptor_is_appended_to() {
        SKIP_WITHOUT("bash")
        for (const char* redirection : {"/dev/stdout >>notes", "/dev/stderr 2>>notes", "/dev/fd/3 3>>notes"}) {
            const Scratch scratch;
            scratch.write("notes", "Mine\n");
            scratch.write("a.log", "CUDA out of memory");
            QCOMPARE(in(scratch, std::string("g explain a.log --markdown ") + redirection).status, 1);
            const std::string notes = read_file(scratch.path("notes"));
            QVERIFY2(notes.starts_with("Mine\n**✖ ") && !contains(notes, "--verbose"), notes.c_str());
        }
    }

    void a_compressed_report_is_a_report() {
        SKIP_WITHOUT("gzip")
        const Scratch scratch;
        scratch.copy(source_path("data/reports/1/inspect.json"), "r.json");
        scratch.copy(source_path("data/driver/cu13.0-sm_90.fatbin"), "a.fatbin");
        const std::string shown = in(scratch, "g show r.json").output;
        VERIFY_CONTAINS(shown, "can run CUDA programs");
        for (const std::string packer : {"cat", "gzip", "xz", "bzip2", "zstd"}) {
            if (!has_program(packer.c_str()))
                continue;
            scratch.build(packer + " <r.json >packed");
            for (const char* arguments : {"show packed", "check packed", "explain packed", "show - < <(cat packed)"})
                COMPARE_TEXT(in(scratch, std::string("g ") + arguments).output, shown);
            VERIFY_CONTAINS(in(scratch, "g diff r.json packed").output, "agree");
            VERIFY_CONTAINS(in(scratch, "g check a.fatbin --machine packed").output, "H200");
            VERIFY_CONTAINS(in(scratch, "cat packed | g explain -").errors, "is a saved report");
            VERIFY_CONTAINS(in(scratch, "g check packed --gpu T4").errors, "is a saved report");
            QVERIFY(request_for(scratch.path("packed")).saved_report);
        }
        QVERIFY(!request_for(scratch.write("a.log", R"({"format": "text", "msg": "CUDA error"})")).saved_report);
    }
};

TRIAGE_TEST(OutputFilesTest)

}  // namespace triage::test

#include "output_files_test.moc"
