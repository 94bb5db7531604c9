#include "tests/support/bench.h"

namespace triage::test {
namespace {

constexpr const char* greedy_program = R"(
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
void must(int holds, const char* call) { if (!holds) perror(call), exit(1); }
void* rest(void* x) { pause(); }
int main(int count, char** words) {
    pthread_t thread;
    switch (words[1][0]) {
        case 'v': must(mmap(0, 8L << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED, "mmap"); break;
        case 'n': for (int i = 0; i < 200; ++i) must(open("/dev/null", O_RDONLY) >= 0, "open"); break;
        case 'l': must(mlock(malloc(1 << 15), 1 << 15) == 0, "mlock"); break;
        case 't': while (clock() < 1.3 * CLOCKS_PER_SEC); break;
        case 'f': must(ftruncate(creat("large", 0600), 1 << 30) == 0, "ftruncate"); break;
        case 'u': for (int i = 0; i < 99; ++i) must(!(errno = pthread_create(&thread, 0, rest, 0)), "pthread_create"); break;
        case 's': {
            int file = open("/dev/shm/batch", O_CREAT | O_RDWR, 0600);
            ftruncate(file, 8 << 20);
            memset(mmap(0, 8 << 20, PROT_WRITE, MAP_SHARED, file, 0), 1, 8 << 20);
        }
    }
    return 0;
})";

}  // namespace

/// The limits and variables that a program really had.
class LimitsTest : public QObject {
    Q_OBJECT

    Bench b_;

private slots:
    void initTestCase() {
        SKIP_WITHOUT_TRACING
        b_.write("app.c", greedy_program);
        b_.build("gcc -w app.c -pthread -o app");
    }

    void each_limit_is_named_and_its_fix_works_data() {
        QTest::addColumn<QString>("limit");
        QTest::addColumn<QString>("reason");
        QTest::newRow("address space") << "v 4000000"
                                       << "address-space";
        QTest::newRow("open files") << "n 64"
                                    << "open-files";
        QTest::newRow("locked memory") << "l 4"
                                       << "locked-memory";
        QTest::newRow("processor time") << "t 1"
                                        << "processor-time";
        QTest::newRow("file size") << "f 9000"
                                   << "file-size";
        QTest::newRow("processes") << "u 9"
                                   << "processes";
    }

    void each_limit_is_named_and_its_fix_works() {
        QFETCH(QString, limit);
        QFETCH(QString, reason);
        const std::string set = "ulimit -S -" + limit.toStdString() + "; ";
        const std::string app = "./app " + limit.left(1).toStdString();
        // Root is free of two of them.
        const std::string as_user = b_.shell("test $(id -u) = 0").status == 0 && (limit[0] == 'l' || limit[0] == 'u')
                                        ? "setpriv --reuid 65534 --inh-caps -all "
                                        : "";
        const std::string command = "bash -c '" + set + "exec " + as_user + app + "'";
        if (b_.shell("chmod 755 .; " + command).status == 0)
            QSKIP("this system does not enforce the limit");
        const Report report = b_.watched(command);
        COMPARE_TEXT(raised(report), "error run.limit/" + reason.toStdString());
        for (const Command& fix : report.findings.at(0).fixes.at(0).commands)
            QCOMPARE(b_.shell("bash -c '" + set + fix.text + "; " + as_user + app + "'").status, 0);
    }

    void a_small_dev_shm_is_named() {
        const std::string small = "unshare -rm sh -c 'mount -t tmpfs -o size=1m none /dev/shm && exec ";
        if (b_.shell(small + "true'").status != 0)
            QSKIP("this needs user namespaces, which the system forbids");
        const Report report = b_.watched(small + "./app s'");
        COMPARE_TEXT(raised(report), "error run.limit/shared-memory");
        VERIFY_CONTAINS(value(report, "limit"), "1");
    }

    void a_limit_that_was_not_reached_is_not_blamed() {
        QVERIFY(!contains(raised(b_.watched("bash -c 'ulimit -v 4000000 -n 64; exit 3'")), "run.limit"));
    }

    void a_variable_whose_value_is_in_the_error_is_the_first_suspect() {
        SKIP_WITHOUT("python3")
        b_.write("job.py", "import os\nint(os.environ.get('WORKER_COUNT', '1'))\n");
        const Report report = b_.watched("python3 job.py", "WORKER_COUNT=plenty");
        COMPARE_TEXT(raised(report) + " " + value(report, "setting"), "error run.variable WORKER_COUNT=plenty");
        QCOMPARE(b_.shell("export WORKER_COUNT=plenty; " + report.findings.at(0).fixes.at(0).commands.at(0).text +
                          "; python3 job.py")
                     .status,
                 0);
    }

    void so_is_a_list_of_settings_of_which_one_is_refused() {
        b_.write("job.sh", "echo \"ValueError: expected True, not 'true'\"; exit 1");
        const Report report = b_.watched("sh job.sh", "POOL_CONF=grow:true OTHER=true");
        COMPARE_TEXT(value(report, "variable"), "POOL_CONF");
    }

    void its_value_outranks_a_wording_that_fits() {
        const Report report = b_.watched(
            "--gpu H100 sh -c 'echo \"ValueError: Unknown CUDA arch ($TORCH_CUDA_ARCH_LIST) or GPU not supported\"; "
            "exit 1'",
            "TORCH_CUDA_ARCH_LIST=sm90");
        COMPARE_TEXT(raised(report), "error run.variable");
    }

    void a_variable_is_found_in_an_exception_whose_source_line_has_the_wording_too() {
        SKIP_WITHOUT("python3")
        Bench b;
        b.write("build.py",
                "import os\narch = os.getenv('ARCHS')\nraise ValueError(f'Unknown CUDA arch ({arch}) or GPU not "
                "supported')");
        COMPARE_TEXT(raised(b.watched("--gpu H100 python3 build.py", "ARCHS=sm90")), "error run.variable");
    }

    void advice_on_a_variable_says_how_it_was_set() {
        const Report report =
            b_.watched("sh -c 'echo Bootstrap : no socket interface found; exit 1'", "NCCL_SOCKET_IFNAME=eth9");
        VERIFY_CONTAINS(render(report, Format::terminal, {}), "ran with NCCL_SOCKET_IFNAME=eth9");
    }

    void a_file_size_is_named_though_the_program_hides_the_error() {
        COMPARE_TEXT(raised(b_.watched("bash -c 'trap \"\" XFSZ; ulimit -f 9000; exec ./app f 2>&-'")),
                     "error run.limit/file-size");
    }

    void one_that_the_program_set_comes_with_its_line() {
        SKIP_WITHOUT("python3")
        b_.write("job.py", "import os\n\nos.environ['WORKER_COUNT'] = 'plenty'\nint(os.environ['WORKER_COUNT'])\n");
        COMPARE_TEXT(value(b_.watched("python3 job.py"), "set_at"), b_.path("job.py:3"));
    }

    void a_secret_in_the_error_is_not_kept_as_a_variable() {
        const Report report = b_.watched("sh -c 'echo \"Error: bad HF_TOKEN\"; exit 1'", "HF_TOKEN=swordfish7");
        QVERIFY(!contains(read_file(b_.path("report.json")), "swordfish7"));
        COMPARE_TEXT(value(report, "variable"), "HF_TOKEN");
        b_.watched("sh -c 'echo \"Error: bad HUB_AUTH\"; exit 1'", "HUB_AUTH=swordfish7");
        QVERIFY(!contains(read_file(b_.path("report.json")), "swordfish7"));
    }
};

TRIAGE_TEST(LimitsTest)

}  // namespace triage::test

#include "limits_test.moc"
