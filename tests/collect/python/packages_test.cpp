#include "core/os/files.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

const std::string python38_site = "venv/lib/python3.8/site-packages";

/// A PyTorch of CUDA 10.2 in miniature, and an extension that relies on its being imported first.
void make_environment(const Scratch& scratch) {
    scratch.write("venv/pyvenv.cfg", "version = 3.8.10\n");
    scratch.write(python38_site + "/torch-1.9.0+cu102.dist-info/METADATA", "Name: torch\n");
    scratch.write(python38_site + "/vision-0.1.dist-info/METADATA", "Name: vision\nRequires-Dist: torch (==1.9.0)\n");
    scratch.build("cd " + python38_site +
                  "; origin='-Wl,-rpath,$ORIGIN'\nlib torch/lib/libcudart-0123abcd.so.10.2 ''; lib torch/lib/libc10.so "
                  "'int _ZN3c103oldEv(){}'\n"
                  "lib torch/lib/libtorch_cuda.so '' torch/lib/libcudart* $origin\n"
                  "objcopy --add-section .nv_fatbin=" +
                  quote_sh(source_path("data/driver/cu12.0-sm_50+sm_60+sm_70+sm_75.fatbin")) +
                  " torch/lib/libtorch_cuda.so\n"
                  "lib torch/lib/libtorch_python.so '' -Ltorch/lib -ltorch_cuda -lc10 $origin\n"
                  "lib torch/_C.cpython-38-x86_64-linux-gnu.so 'int PyInit__C(){PyModule_Create2();}' -Ltorch/lib "
                  "-ltorch_python $origin/lib\n"
                  "lib vision/_C.so 'int PyInit__C(){_ZN3c103oldEv();}' -Ltorch/lib -lc10");
}

}  // namespace

class PackagesTest : public QObject {
    Q_OBJECT

private slots:
    void init() { SKIP_WITHOUT("gcc") }

    void a_packages_test_kernels_are_not_its_gpu_code() {
        const Scratch scratch;
        make_environment(scratch);
        scratch.write(python38_site + "/vision/tests/data/sample.ptx", ".version 6.5\n.target sm_52\n");
        const auto samples = [&scratch](const std::string& subject) {
            return std::ranges::count(check(scratch.path(subject), {.gpus = {"V100"}}).files, "ptx",
                                      &FileReport::format);
        };
        QCOMPARE(samples("venv"), 0);
        QCOMPARE(samples(python38_site + "/vision/tests/data/sample.ptx"), 1);
    }

    void an_environment_is_judged_by_package() {
        const Scratch scratch;
        make_environment(scratch);
        scratch.build("lib link/libmpi.so.40 ''; lib " + python38_site +
                      "/other/bootstrap_mpi.so '' link/libmpi.so.40");
        for (const std::string& subject :
             {std::string("venv"), python38_site, python38_site + "/vision", python38_site + "/vision/_C.so"})
            COMPARE_TEXT(raised(check(scratch.path(subject), {.gpus = {"V100"}})), "");
        const Report report = check(scratch.path("venv"), {.gpus = {"4090"}, .driver = "525.60.13"});
        COMPARE_TEXT(raised(report), "error cuda.no-kernel-image/gpu-too-new");
        VERIFY_CONTAINS(report.findings[0].fixes.at(0).commands.at(0).text, "install torch==2.1.2 ");
        VERIFY_CONTAINS(report.findings[0].remarks.at(0).text, "system's CUDA does nothing");
        QCOMPARE(report.packages.at(0).verdicts.at(0).overall, Result::none);
    }

    void a_module_for_one_gpu_does_not_fail_its_package_on_others() {
        const Scratch scratch;
        make_environment(scratch);
        const std::string add_code = "objcopy --add-section .nv_fatbin=" + quote_sh(source_path("data/driver"));
        scratch.build("cd " + python38_site + "/vision; lib hopper.so ''\n" + add_code +
                      "/cu12.0-sm_90a.fatbin hopper.so\n" + add_code + "/cu12.0-sm_50+sm_60+sm_70+sm_75.fatbin _C.so");
        const Report report = check(scratch.path("venv"), {.gpus = {"V100", "4090"}});
        COMPARE_TEXT(report.packages.at(1).name, "vision");
        QCOMPARE(report.packages[1].verdicts.at(0).overall, Result::native);
        QCOMPARE(report.packages[1].verdicts.at(1).overall, Result::none);
    }

    void a_frameworks_add_on_may_lack_its_library() {
        const Scratch scratch;
        make_environment(scratch);
        scratch.write(python38_site + "/torch-1.9.0+cu102.dist-info/RECORD",
                      "torch/_C.cpython-38-x86_64-linux-gnu.so,,\ntorch/_extra.abi3.so,,\n");
        scratch.build("lib link/libextra.so.0 ''; lib " + python38_site +
                      "/torch/_extra.abi3.so '' link/libextra.so.0");
        COMPARE_TEXT(raised(check(scratch.path("venv"), {.gpus = {"V100"}})), "");
        scratch.build("cd " + python38_site + "; mv torch/_extra.abi3.so vision");
        COMPARE_TEXT(raised(check(scratch.path("venv"), {.gpus = {"V100"}})), "error loader.library-missing");
    }

    void an_extension_for_another_torch() {
        const Scratch scratch;
        make_environment(scratch);
        for (const std::string function : {"PyInit__C", "register_operators"}) {
            scratch.build("cd " + python38_site + "; lib vision/_C.so 'int " + function +
                          "(){_ZN3c103newEv();}' -Ltorch/lib -lc10");
            COMPARE_TEXT(raised(check(scratch.path("venv"), {.gpus = {"V100"}})), "error loader.symbol-missing/abi");
        }
    }

    void a_package_may_carry_a_library_for_each_torch() {
        const Scratch scratch;
        make_environment(scratch);
        scratch.build(
            "cd " + python38_site +
            "; for v in 24 25; do lib addon/libtorch$v.so 'int f(){_ZN3c103newEv();}' -Ltorch/lib -lc10; done");
        COMPARE_TEXT(raised(check(scratch.path("venv"), {.gpus = {"V100"}})), "");
    }

    void gpu_code_that_is_loaded_by_name_is_judged() {
        const Scratch scratch;
        scratch.build(
            "exe app/tool 'int main(){}'; lib app/libops.so ''; objcopy app/libops.so --add-section .nv_fatbin=" +
            quote_sh(source_path("data/driver/cu13.0-sm_90.fatbin")));
        COMPARE_TEXT(check(scratch.path("app"), {.gpus = {"H100"}}).summary.key, "summary.runs");
        COMPARE_TEXT(raised(check(scratch.path("app"), {.gpus = {"T4"}})), "error cuda.no-kernel-image/gpu-too-old");
    }

    void a_cpu_build_and_the_wrong_cuda_major() {
        const Scratch scratch;
        scratch.write(python38_site + "/torch-2.4.1+cpu.dist-info/METADATA", "");
        scratch.build("lib " + python38_site + "/torch/lib/libtorch_cpu.so ''");
        COMPARE_TEXT(raised(check(scratch.path("venv"), {.gpus = {"T4"}})), "warning python.cpu-only-build");
        scratch.build("lib a/b/libcublas.so.11 ''; lib " + python38_site +
                      "/nvidia/cublas/lib/libcublas.so.12 ''; lib " + python38_site +
                      "/infer/m.abi3.so '' a/b/libcublas.so.11");
        const Report report = check(scratch.path("venv"), {.gpus = {"T4"}});
        COMPARE_TEXT(value(report, "library"), "libcublas.so.11");
        // A copy elsewhere on this machine would be recommended first.
        QVERIFY(any_of(report.findings[0].fixes, [](const Fix& fix) {
            return any_of(fix.commands, [](const Command& each) {
                return glob_match("*pip install *nvidia-cublas-cu11*", each.text);
            });
        }));
    }

    void a_framework_that_loads_cublas_by_name_needs_its_own_major() {
        const Scratch scratch;
        scratch.build(
            "lib root/libctranslate2.so.4 '' -nostdlib; objcopy root/libctranslate2.so.4 --add-section .nv_fatbin=" +
            quote_sh(source_path("data/driver/cu12.0-sm_50+sm_60+sm_70+sm_75.fatbin")));
        const std::string library = scratch.path("root/libctranslate2.so.4");
        const Request request{.gpus = {"T4"}, .root = scratch.path("root")};
        const Report report = check(library, request);
        COMPARE_TEXT(raised(report) + " " + value(report, "library"),
                     "warning loader.library-missing/for-gpu libcublas.so.12");
        scratch.build("lib root/usr/lib/libcublas.so.12 '' -nostdlib");
        COMPARE_TEXT(raised(check(library, request)), "");
    }

    void archives_are_checked_without_a_trace() {
        SKIP_WITHOUT("zip")
        const Scratch scratch;
        make_environment(scratch);
        scratch.build("top=$PWD; mkdir tmp; cd " + python38_site +
                      "; zip -qr $top/t.whl torch*; zip -qr $top/v.whl vision*\n"
                      "for z in gz xz bz2 zst; do tar -caf $top/t.tar.$z torch*; done; cd $top\n"
                      "cp t.tar.zst pkg-t.tar.zst; zip -q0 t.conda pkg-t.tar.zst; echo 2.0 >debian-binary; cp t.tar.xz "
                      "data.tar.xz; ar rc t.deb debian-binary data.tar.xz");
        const ScopedVariable temporary("TMPDIR", scratch.path("tmp"));
        for (const char* name : {"t.whl", "t.tar.gz", "t.tar.xz", "t.tar.bz2", "t.tar.zst", "t.conda", "t.deb"}) {
            const Report report = check(scratch.path(name), {.gpus = {"4090"}});
            COMPARE_TEXT(raised(report), "error cuda.no-kernel-image/gpu-too-new");
            COMPARE_TEXT(value(report, "path"), scratch.path(name) + "!/torch/lib/libtorch_cuda.so");
            VERIFY_CONTAINS(report.findings[0].verify.commands.at(0).text, std::string(name) + " --gpu 4090");
        }
        QCOMPARE(library_named(check(scratch.path("v.whl")), "libc10.so").supplier, Supplier::requirement);
        scratch.build("head -c 3000 t.whl >cut.whl");
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = {scratch.path("cut.whl")}}), "error.bad-archive");
        QVERIFY(os::list_folder(scratch.path("tmp")).value().empty());
    }

    void members_stay_inside_and_bombs_are_refused() {
        const Scratch scratch;
        scratch.build(
            "mkdir tmp outside; lib a.so ''; ln -s $PWD/outside out; tar -cf t.tar a.so out\n"
            "for name in ../../outside/b.so $PWD/outside/c.so out/d.so; do tar -rPf t.tar --transform "
            "\"s,a.so,$name,\" a.so; done\n"
            "truncate -s 80G huge.so; tar -cSzf bomb.tar.gz huge.so");
        const ScopedVariable temporary("TMPDIR", scratch.path("tmp"));
        QVERIFY(!check(scratch.path("t.tar")).files.empty());
        QVERIFY(os::list_folder(scratch.path("outside")).value().empty());
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = {scratch.path("bomb.tar.gz")}}),
                     "error.archive-too-large");
    }

    void packed_and_damaged_files_are_never_called_fine() {
        const Scratch scratch;
        scratch.build(
            "exe packed 'int main(){}'; printf 'MEI\\014\\013\\012\\013\\016' >>packed; lib app/good.so ''; head -c "
            "2000 app/good.so >app/cut.so; ln -s . app/loop; mkfifo app/pipe.so");
        const Report packed = check(scratch.path("packed"), {.gpus = {"T4"}});
        COMPARE_TEXT(verdicts(packed) + " " + packed.findings.at(0).id, "unknown file.packed");
        const Report folder = check(scratch.path("app"));
        COMPARE_TEXT(raised(folder) + " " + value(folder, "offset"), "error file.damaged 2000");
        QCOMPARE(folder.files.size(), 2U);
    }

    void a_pyinstaller_launcher_stands_for_its_folder() {
        const Scratch scratch;
        scratch.write("app/_internal/base_library.zip", "");
        scratch.build(
            "exe app/start 'int main(){}'; printf 'MEI\\014\\013\\012\\013\\016' >>app/start; lib "
            "app/_internal/libops.so ''");
        QCOMPARE(check(scratch.path("app/start")).files.size(), 2U);
    }

    void a_cancelled_scan_is_not_called_fine() {
        Progress progress;
        progress.cancel();
        const Report report = Session().run({.kind = ReportKind::check, .paths = {fixture_path("")}}, progress);
        QVERIFY(report.cancelled && report.status == Status::unknown);
    }
};

TRIAGE_TEST(PackagesTest)

}  // namespace triage::test

#include "packages_test.moc"
