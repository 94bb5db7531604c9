#include "core/collect/run/observations.h"
#include "tests/support/bench.h"

namespace triage::test {
namespace {

constexpr const char* waiting_program = R"(
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>
pthread_mutex_t first, second;
void* in_other_order(void* x) { pthread_mutex_lock(&second); usleep(200000); pthread_mutex_lock(&first); }
void deadlock() {
    pthread_t other;
    pthread_mutex_lock(&first);
    pthread_create(&other, 0, in_other_order, 0);
    usleep(200000);
    pthread_mutex_lock(&second);
}
void* as_the_driver_does(void* x) {
    struct { short family; char name[20]; } address = {AF_UNIX, "\0cuda-uvmfd-"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    sprintf(address.name + 12, "%d", getpid());
    bind(server, (void*)&address, sizeof address), listen(server, 1), accept(server, 0, 0);
}
void framed_flock(long file) {
    long call = 73;
    asm volatile("syscall" : "+a"(call) : "D"(file), "S"(LOCK_EX) : "rcx", "r11");
}
void* locks_twice(void* x) { flock(open("other.lock", O_CREAT | O_RDWR, 0600), LOCK_EX), framed_flock(open("other.lock", O_RDWR)); }
int main(int count, char** words) {
    pthread_t helper;
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t size = sizeof address;
    bind(server, (void*)&address, size), listen(server, 1), getsockname(server, (void*)&address, &size);
    switch (words[1][0]) {
        case 'd': deadlock();
        case 'l': flock(open("cache.lock", O_CREAT | O_RDWR, 0600), LOCK_EX), flock(open("cache.lock", O_RDWR), LOCK_EX);
        case 'p': connect(client, (void*)&address, size), read(client, &size, 1);
        case 's': accept(server, 0, 0);
        case 'c': pthread_create(&helper, 0, as_the_driver_does, 0), pause();
        case 'f': pthread_create(&helper, 0, locks_twice, 0), pthread_join(helper, 0);
        case 'i': read(0, &size, 1);
        case 'w': for (;;);
    }
})";

}  // namespace

/// All the programs wait side by side, and are stopped together.
class StallsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    Report stopped(const std::string& name) const { return load_report(scratch_.path(name + ".json")); }

private slots:
    void initTestCase() {
        SKIP_WITHOUT_TRACING
        scratch_.write("app.c", waiting_program);
        scratch_.build("gcc -w app.c -pthread -o app");
        scratch_.shell(
            "for how in deadlock lock peer server cuda framed input work; do sleep 5.5 | timeout --foreground 5 " +
            gputriage_command() + " run --json $how.json -- ./app $how & done; wait");
    }

    void a_deadlock_is_named_with_its_function() {
        const Report report = stopped("deadlock");
        COMPARE_TEXT(raised(report), "error run.stalled/deadlock");
        COMPARE_TEXT(value(report, "function"), "deadlock");
    }

    void a_tool_that_waits_is_known_by_the_line_that_started_it() {
        Facts facts;
        facts.run = {
            .command = {"python"},
            .interrupted = true,
            .waits = {
                {.program = "seq", .kind = WaitKind::pipe, .seconds = 20},
                {.program = "python", .kind = WaitKind::child, .stack = {.python = {{"/app/main.py", 7, "load"}}}}}};
        VERIFY_CONTAINS(value(judged(ReportKind::run, facts), "python_line"), "main.py:7");
        facts.run.waits.push_back(
            {.program = "python", .kind = WaitKind::child, .stack = {.python = {{"/app/other.py", 3, "go"}}}});
        COMPARE_TEXT(value(judged(ReportKind::run, facts), "python_line"), "");
    }

    void a_sleeping_thread_is_unwound_through_frame_pointers() {
        const std::vector<NativeFrame> frames = stopped("framed").run.waits.at(0).stack.frames;
        QVERIFY(frames.size() > 2);
        COMPARE_TEXT(frames[0].function + " " + frames[1].function, "framed_flock locks_twice");
    }

    void a_lock_file_is_named_with_its_holder() {
        const Report report = stopped("lock");
        VERIFY_CONTAINS(raised(report), "run.stalled/lock-file");
        COMPARE_TEXT(value(report, "object"), scratch_.path("cache.lock"));
        VERIFY_CONTAINS(value(report, "holder"), "app");
    }

    void a_peer_is_named_with_its_address() {
        const Report report = stopped("peer");
        VERIFY_CONTAINS(raised(report), "run.stalled/peer");
        VERIFY_CONTAINS(value(report, "object"), "127.0.0.1:");
    }

    void a_look_at_a_run_that_has_outlived_its_stop_is_kept() {
        const Trace trace;
        Observations seen(trace);
        for (const char* round : {"1", "2"}) {
            const os::Snapshot thread{
                {{"round", round}, {"stopped", *round == '1' ? "1" : "0"}, {"on", "lock"}, {"still", "30000"}}};
            seen.take({os::TraceKind::waiting, 1, 7, 35000, thread.encoded()});
        }
        HostFiles files;
        Run run{.exit_code = 143, .interrupted = true, .seconds = 40};
        seen.finish(files, run);
        QCOMPARE(run.waits.at(0).kind, WaitKind::lock_file);
    }

    void the_drivers_own_socket_makes_no_server() { QCOMPARE(stopped("cuda").run.waits.at(0).kind, WaitKind::sleep); }

    void a_wait_for_input_is_a_warning() { COMPARE_TEXT(raised(stopped("input")), "warning run.stalled/input"); }

    void a_server_and_a_busy_program_are_not_stalled() {
        for (const auto& [name, kind] : {std::pair("server", WaitKind::requests), {"work", WaitKind::working}}) {
            COMPARE_TEXT(raised(stopped(name)), "");
            QCOMPARE(stopped(name).run.waits.at(0).kind, kind);
        }
    }
};

TRIAGE_TEST(StallsTest)

}  // namespace triage::test

#include "stalls_test.moc"
