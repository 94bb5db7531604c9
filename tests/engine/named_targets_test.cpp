#include "core/collect/machine/machine_facts.h"
#include "core/engine/targets.h"
#include "tests/support/harness.h"

namespace triage::test {

class NamedTargetsTest : public QObject {
    Q_OBJECT

private slots:
    void the_processor_is_typed_implied_or_saved() {
        const auto cpu_of = [](const Request& request) { return named_targets(request).at(0).cpu; };
        QCOMPARE(cpu_of({.gpus = {"H100"}}), Cpu::unknown);
        QCOMPARE(cpu_of({.gpus = {"H100"}, .cpu = Cpu::aarch64}), Cpu::aarch64);
        for (const char* gpu : {"DGX Spark", "NVIDIA GH200 480GB", "Orin NX", "8.7", "T4G"})
            QVERIFY2(cpu_of({.gpus = {gpu}}) == Cpu::aarch64, gpu);
        const Machine saved{.system = "Ubuntu 22.04, Linux 6.8.0 aarch64", .glibc = "2.35"};
        const Target target = targets_of(saved, {{.name = "L4", .sm = 89}}).at(0);
        COMPARE_TEXT(name_of(target.cpu) + " " + target.glibc.text(), "aarch64 2.35");
    }

    void this_machines_glibc_counts_only_for_this_machine() {
        SKIP_WITHOUT("getconf")
        COMPARE_TEXT("glibc " + package_request_of({}).glibc.text() + "\n",
                     run_program("getconf", {"GNU_LIBC_VERSION"}).output);
        QVERIFY(!package_request_of({.gpus = {"T4"}}).glibc);
        COMPARE_TEXT(package_request_of({.glibc = "2.17"}).glibc.text(), "2.17");
    }

    void wrong_options_are_refused_by_name() {
        for (const auto& [options, words_of_error] : Values{{"--gpu T4 --cpu riscv", "x86-64 or aarch64"},
                                                            {"--gpu T4 --glibc musl", "not a glibc version"},
                                                            {"--gpu GH200 --cpu x86_64", "only with an aarch64"}}) {
            const Finished finished = run_gputriage(words("advise torch " + options));
            QCOMPARE(finished.status, 2);
            VERIFY_CONTAINS(finished.errors, words_of_error);
        }
        QCOMPARE(run_gputriage({"inspect", "--cpu", "arm64"}).status, 2);
    }

    void a_program_is_held_against_the_typed_processor_and_glibc() {
        SKIP_WITHOUT("gcc")
        const Scratch scratch;
        // getrandom came with glibc 2.25.
        scratch.build("lib libnew.so 'int f(){return getrandom(0, 0, 0);}'");
        const std::string path = scratch.path("libnew.so");
        const Report old = check(path, {.glibc = "2.17"});
        COMPARE_TEXT(raised(old) + " " + value(old, "version"), "error loader.version-missing/glibc GLIBC_2.25");
        COMPARE_TEXT(raised(check(path, {.cpu = host_cpu(), .glibc = "2.25"})), "");
        COMPARE_TEXT(raised(check(path, {.cpu = host_cpu() == Cpu::aarch64 ? Cpu::x86_64 : Cpu::aarch64})),
                     "error loader.wrong-architecture/processor");
    }

    void nothing_is_fine_for_an_amd_gpu() {
        SKIP_WITHOUT("gcc")
        const Report cuda = check(source_path("data/driver/cu13.0-sm_90.fatbin"), {.gpus = {"H100", "GFX90a:xnack-"}});
        COMPARE_TEXT(raised(cuda), "error cuda.no-kernel-image/amd-gpu");
        const Verdict& verdict = cuda.files.at(0).verdicts.at(1);
        COMPARE_TEXT(verdict.gpu + " " + name_of(verdict.result), "gfx90a none");
        const Scratch scratch;
        scratch.build("lib libplain.so ''");
        QCOMPARE(check(scratch.path("libplain.so"), {.gpus = {"gfx1100"}}).status, Status::unknown);
    }
};

TRIAGE_TEST(NamedTargetsTest)

}  // namespace triage::test

#include "named_targets_test.moc"
