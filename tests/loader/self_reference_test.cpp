#include "tests/support/harness.h"

namespace triage::test {

/// Files whose first request leads back to themselves, before any library is known.
class SelfReferenceTest : public QObject {
    Q_OBJECT

private slots:
    void init() { SKIP_WITHOUT("gcc") }

    void a_library_may_preload_itself() {
        const Scratch scratch;
        scratch.build("lib libself.so.1 ''; ln -s libself.so.1 other.so");
        for (const char* name : {"libself.so.1", "other.so"}) {
            const Report report =
                check(scratch.path("libself.so.1"), {.environment = {{"LD_PRELOAD", scratch.path(name)}}});
            QVERIFY(report.files.at(0).faults.empty());
            QCOMPARE(library_named(report, "libc.so.6").status, LibraryStatus::found);
        }
    }

    void a_library_may_need_itself() {
        const Scratch scratch;
        scratch.build(
            "lib link/libsame.so '' -nostdlib; lib libsame.so '' -nostdlib link/libsame.so\n"
            "lib link/libalias.so '' -nostdlib; lib libreal.so '' -nostdlib link/libalias.so -Wl,-rpath,$PWD\n"
            "ln -s libreal.so libalias.so");
        for (const char* name : {"libsame.so", "libreal.so"}) {
            const FileReport file = check(scratch.path(name)).files.at(0);
            QVERIFY(file.faults.empty() && file.libraries.empty());
        }
    }
};

TRIAGE_TEST(SelfReferenceTest)

}  // namespace triage::test

#include "self_reference_test.moc"
