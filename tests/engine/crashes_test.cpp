#include "core/collect/run/instruction_sets.h"
#include "tests/support/bench.h"
#include "tests/support/python_environment.h"

namespace triage::test {

class CrashesTest : public QObject {
    Q_OBJECT

    Bench b_;

private slots:
    void initTestCase() {
        SKIP_WITHOUT_TRACING
        b_.copy(source_path("fixtures/faults.c"), "faults.c");
        b_.build(
            "gcc -shared -fPIC faults.c -o libfaults.so; gcc -DPROGRAM faults.c $PWD/libfaults.so -pthread -o app");
    }

    void the_library_and_its_function_are_named_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("wanted");
        QTest::newRow("in a library") << "./app null"
                                      << "run.crashed blur null-pointer";
        QTest::newRow("in libc on its behalf") << "./app libc"
                                               << "run.crashed measure null-pointer";
        QTest::newRow("in a thread") << "./app null thread"
                                     << "run.crashed blur null-pointer";
        QTest::newRow("in a worker whose launcher hides it") << "sh -c './app null & wait; exit 0'"
                                                             << "run.crashed blur null-pointer";
        QTest::newRow("after many that ended well") << "sh -c 'for i in $(seq 30); do ./app survived; done; ./app null'"
                                                    << "run.crashed blur null-pointer";
        QTest::newRow("an abort") << "./app abort"
                                  << "run.crashed give_up abort";
        QTest::newRow("behind its own handler") << "./app reported"
                                                << "run.crashed blur null-pointer";
        QTest::newRow("out of stack") << "./app stack"
                                      << "run.crashed/stack descend stack";
        QTest::newRow("an instruction") << "./app instruction"
                                        << "run.crashed/instruction rotate instruction";
    }

    void the_library_and_its_function_are_named() {
        QFETCH(QString, command);
        QFETCH(QString, wanted);
        const Report report = b_.watched("-- " + command.toStdString());
        COMPARE_TEXT(raised(report) + " " + value(report, "function") + " " + value(report, "how"),
                     "error " + wanted.toStdString());
        COMPARE_TEXT(value(report, "library"), "libfaults.so");
        QCOMPARE(report.run.crashes.at(0).in_thread, command.endsWith("thread"));
    }

    void a_signal_that_the_program_gets_over_is_no_crash() {
        QCOMPARE(b_.watched("./app survived").status, Status::ok);
        QVERIFY(b_.watched("sh -c './app survived; exit 3'").run.crashes.empty());
    }

    void a_signal_from_another_process_is_no_crash() {
        QVERIFY(b_.watched("sh -c 'sleep 9 & sleep 0.1; kill -SEGV $!; wait'").run.crashes.empty());
    }

    void the_package_and_the_python_line_are_named_and_its_broken_pin_is_the_fix() {
        SKIP_WITHOUT("python3")
        const Venv venv;
        venv.build("mkdir -p blurlib base; cp " + b_.path("libfaults.so") +
                   " blurlib; touch base/__init__.py; record base-2.0 base; record blurlib-1.0 blurlib 'base<2'");
        b_.write("训练.py", "import ctypes\ndef step():\n    pass\n    ctypes.CDLL('" + venv.site() +
                                "/blurlib/libfaults.so').blur()\nstep()\n");
        for (const char* option : {" ", " -X faulthandler "}) {
            const Report report = b_.watched(venv.prefix() + "/bin/python" + option + "训练.py");
            COMPARE_TEXT(value(report, "package") + " " + value(report, "package_version"), "blurlib 1.0");
            COMPARE_TEXT(value(report, "python_line"), b_.path("训练.py:4"));
            VERIFY_CONTAINS(first_fix(report), "base<2");
        }
    }

    void an_instruction_tells_what_the_processor_lacks() {
        const auto lacking = [](std::string_view code, const Strings& offered) {
            return lacking_extension(code, [&offered](std::string_view name) { return has(offered, name); });
        };
        const Strings haswell{"avx", "avx2", "fma"};
        // As GNU as encodes vaddps zmm, vpaddd ymm, vfmadd231ps, vdpbf16ps, tilezero and ud2.
        COMPARE_TEXT(lacking("\x62\xf1\x74\x48\x58\xc2", haswell), "AVX-512");
        COMPARE_TEXT(lacking("\xc5\xf5\xfe\xc2", {}), "AVX");
        COMPARE_TEXT(lacking("\xc5\xf5\xfe\xc2", {"avx"}), "AVX2");
        COMPARE_TEXT(lacking("\xc4\xe2\x75\xb8\xc2", {"avx"}), "FMA");
        COMPARE_TEXT(lacking("\x62\xf2\x76\x48\x52\xc2", {"avx512f"}), "AVX-512 BF16");
        COMPARE_TEXT(lacking("\xc4\xe2\x7b\x49\xc0", haswell), "AMX");
        COMPARE_TEXT(lacking("\x0f\x0b", haswell), "");
    }
};

TRIAGE_TEST(CrashesTest)

}  // namespace triage::test

#include "crashes_test.moc"
