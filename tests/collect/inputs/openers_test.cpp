#include "core/collect/inputs/subject.h"
#include "core/collect/machine/opencl_facts.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

std::string nul_offset_in(const std::string& path) {
    try {
        HostFiles files;
        open_subject(files, path, Progress());
        return "none";
    } catch (const Failure& failure) {
        return std::string(before(after(say(Language::english, failure.key(), failure.values()), "at offset "), ","));
    }
}

std::string as_utf16(std::string_view ascii) {
    std::string wide = "\xFF\xFE";
    for (const char c : ascii)
        wide += {c, '\0'};
    return wide;
}

}  // namespace

class OpenersTest : public QObject {
    Q_OBJECT

private slots:
    void each_form_opens_as_its_kind_and_is_dropped_as_a_check() {
        SKIP_WITHOUT("gcc")
        const Scratch scratch;
        scratch.build(
            "lib env/lib/python3.11/site-packages/libx.so ''; mkdir env/bin; echo 'exec python' >env/bin/python; tar "
            "-cf env.tar env; echo 'kernel void k() {}' >k.cl");
        using Kind = Subject::Kind;
        for (const auto& [name, kind] :
             std::map<std::string, Kind>{{"env", Kind::folder},
                                         {"env.tar", Kind::archive},
                                         {"env/bin/python", Kind::folder},
                                         {"env/lib/python3.11/site-packages/libx.so", Kind::file},
                                         {"k.cl", Kind::kernel_source}}) {
            HostFiles files;
            const Subject subject = open_subject(files, scratch.path(name), Progress());
            QVERIFY2(subject.kind == kind && subject.binaries.size() == (kind == Kind::kernel_source ? 0 : 1),
                     name.c_str());
            QCOMPARE(request_for(scratch.path(name)).kind, ReportKind::check);
        }
    }

    void text_that_no_opener_claims_is_a_log_or_a_report() {
        const Scratch scratch;
        const Request log = request_for(scratch.write("train.log", "CUDA out of memory\n"));
        QVERIFY(log.kind == ReportKind::explain && !log.saved_report);
        QVERIFY(request_for(scratch.write("saved.json", "{\"format\": 1}")).saved_report);
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = log.paths}), "error.content-text");
        COMPARE_TEXT(refusal(request_for(scratch.write("libc.so", "GROUP ( libc.so.6 )"))), "error.content-text");
        COMPARE_TEXT(refusal(request_for(scratch.path("absent"))), "error.no-such-file");
    }

    void a_kernel_source_with_a_nul_is_refused_at_its_offset() {
        const Scratch scratch;
        const std::string sound = "kernel void first(global int* out) { *out = 1; }\n";
        const std::string cut = sound + '\0' + "kernel void second( {\n";
        COMPARE_TEXT(nul_offset_in(scratch.write("a.cl", cut)), std::to_string(sound.size()));
        COMPARE_TEXT(nul_offset_in(scratch.write("b.cl", sound + std::string(4096, '\0'))),
                     std::to_string(sound.size()));
        COMPARE_TEXT(nul_offset_in(scratch.write("c.cl", as_utf16(cut))), std::to_string(as_utf16(sound).size()));
        COMPARE_TEXT(nul_offset_in(scratch.write("d.cl", as_utf16(sound))), "none");
        VERIFY_CONTAINS(read_kernel_source(scratch.path("d.cl")), sound);
    }
};

TRIAGE_TEST(OpenersTest)

}  // namespace triage::test

#include "openers_test.moc"
