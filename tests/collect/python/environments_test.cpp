#include "core/collect/python/poetry_places.h"
#include "tests/support/python_environment.h"

namespace triage::test {

/// Whole environments: what their Python really does, what they have lost, and one plan for all their faults.
class EnvironmentsTest : public QObject {
    Q_OBJECT

    static std::string framework(const std::string& version) {
        return "lib torch/lib/libc10.so 'int _ZN3c103oldEv(){}'; echo \"cuda = '12.8'\" >torch/version.py\n"
               "echo 'import ctypes, os; ctypes.CDLL(os.path.dirname(__file__) + \"/lib/libc10.so\")' "
               ">torch/__init__.py\n"
               "record torch-" +
               version + " torch\n";
    }

    static std::string add_on(const std::string& name, const std::string& version, const std::string& pin) {
        return "module " + name +
               "/_C.so 'int f(){_ZN3c103oldEv();}' torch/lib/libc10.so; echo 'import torch; from . import _C' >" +
               name + "/__init__.py; record " + name + "-" + version + " " + name + " '" + pin + "'\n";
    }

    static Report imported(const Venv& venv, std::chrono::milliseconds timeout = Request().timeout) {
        return check(venv.prefix(), {.gpus = {"T4"}, .try_imports = true, .timeout = timeout});
    }

    /// A conda environment, as far as its records show.
    static void add_conda_record(const Venv& venv, const std::string& name, const std::string& files) {
        venv.scratch().write("venv/conda-meta/" + name + ".json",
                             R"({"channel": "mirror/conda-forge", "files": [)" + files + "]}");
    }

private slots:
    void init() {
        SKIP_WITHOUT("gcc")
        SKIP_WITHOUT("python3")
    }

    void an_import_overrules_the_guess_either_way() {
        const Venv venv;
        venv.build(framework("2.9.1") + add_on("vision", "1.0", "torch==2.8.0"));
        const Report guessed = venv.checked();
        COMPARE_TEXT(raised(guessed), "error python.requirement-broken");
        QVERIFY(guessed.summary.text.starts_with("Probably"));
        VERIFY_CONTAINS(guessed.findings[0].verify.commands.at(0).text, "--import");
        COMPARE_TEXT(raised(imported(venv)), "warning python.requirement-broken");
        venv.build("echo 'import ctypes; ctypes.string_at(0)' >>vision/__init__.py");
        const Report crashed = imported(venv);
        COMPARE_TEXT(raised(crashed), "error python.requirement-broken");
        QCOMPARE(crashed.findings[0].confidence, Confidence::measured);
        VERIFY_CONTAINS(crashed.findings[0].evidence.back().message.text, "SIGSEGV");
    }

    void no_code_runs_unless_imports_are_asked_for() {
        const Venv venv;
        const std::string mark = venv.scratch().path("ran");
        venv.build(framework("2.8.0") + "mkdir app; echo 'open(\"" + mark +
                   "\", \"w\"); raise ValueError(\"no way\")' >app/__init__.py; record app-1.0 app torch");
        COMPARE_TEXT(raised(venv.checked()), "");
        QVERIFY(venv.scratch().shell("test -e ran").status != 0);
        const Report report = imported(venv);
        COMPARE_TEXT(report.findings.at(0).title, "app 1.0 cannot be imported: ValueError: no way");
        QCOMPARE(venv.scratch().shell("test -e ran && ! find venv -name '*.pyc' | grep -q .").status, 0);
    }

    void an_import_gets_the_variables_of_its_launcher() {
        const Venv venv;
        venv.build(framework("2.8.0") +
                   "mkdir app; echo 'import os; os.environ[\"CUDA_APP_MODE\"]' >app/__init__.py\n"
                   "record app-1.0 app torch");
        COMPARE_TEXT(raised(imported(venv)), "error python.import-failed");
        const std::string launcher =
            venv.scratch().write("start.sh", "#!/bin/sh\nexport CUDA_APP_MODE=on\nvenv/bin/python -m app\n");
        const Report report = check(launcher, {.gpus = {"T4"}, .try_imports = true});
        COMPARE_TEXT(raised(report), "");
        QVERIFY(!report.environments.at(0).imports.empty());
    }

    void an_import_that_hangs_or_wants_a_gpu_is_neither_fine_nor_a_fault() {
        const Venv venv;
        venv.build(
            framework("2.8.0") +
            "mkdir slow picky; echo 'import time; time.sleep(600)' >slow/__init__.py; record slow-1 slow torch\n"
            "echo 'raise RuntimeError(\"Found no NVIDIA driver\")' >picky/__init__.py; record picky-1 picky torch");
        const Report report = imported(venv, std::chrono::seconds(3));
        QCOMPARE(report.status, Status::unknown);
        COMPARE_TEXT(raised(report), "");
        VERIFY_CONTAINS(report.summary.text, "Importing slow 1 did not end");
        QVERIFY(any_of(report.checks, [](const Check& each) {
            return each.subject.text == "import picky" && each.state == CheckState::skipped;
        }));
    }

    void a_name_that_another_package_lacks_is_read_from_the_sources() {
        const Venv venv;
        venv.build(framework("2.8.0") +
                   "mkdir hub app; echo 'def fetch(): pass' >hub/__init__.py; record hub-2.0 hub\n"
                   "echo 'from hub import cached_fetch' >app/__init__.py; record app-1.0 app torch 'hub<2'");
        QVERIFY(!venv.runs("import app"));
        const Report report = venv.checked();
        COMPARE_TEXT(raised(report), "error python.import-failed");
        VERIFY_CONTAINS(first_fix(report), "install \"hub<2\" torch==2.8.0");
        venv.build("echo 'def __getattr__(name): return fetch' >>hub/__init__.py");
        QVERIFY(venv.runs("import app"));
        COMPARE_TEXT(raised(venv.checked()), "");
    }

    void lost_files_count_only_where_an_import_needs_them() {
        const Venv venv;
        venv.build(
            "mkdir -p app/tests; echo 'from . import core' >app/__init__.py; echo x=1 | tee app/core.py app/extra.py "
            ">app/tests/t.py; record app-1.0 app\n"
            "module other/_c.so ''; record other-1 other; rm -r app/tests app/extra.py");
        QVERIFY(venv.runs("import app"));
        QCOMPARE(venv.checked().status, Status::ok);
        venv.build("rm app/core.py");
        QVERIFY(!venv.runs("import app"));
        const Report report = venv.checked();
        COMPARE_TEXT(raised(report), "error file.damaged/removed");
        VERIFY_CONTAINS(first_fix(report), "--force-reinstall --no-deps --no-cache-dir app==1.0");
    }

    void a_library_path_holds_in_a_new_shell_and_is_seen_by_the_next_check() {
        const Venv venv;
        venv.build(
            "lib nvidia/cublas/lib/libcublas.so.12 'int cublasCreate_v2(){}' -Wl,-soname,libcublas.so.12; record "
            "nvidia_cublas_cu12-12.4 nvidia\n"
            "module fast/_c.so 'int f(){cublasCreate_v2();}' nvidia/cublas/lib/libcublas.so.12; echo 'from . import "
            "_c' >fast/__init__.py; record fast-1.0 fast");
        if (venv.runs("import fast"))
            QSKIP("this needs a system without cuBLAS 12");
        const Report report = venv.checked();
        COMPARE_TEXT(raised(report), "error loader.library-missing");
        QCOMPARE(venv.scratch().shell(first_fix(report)).status, 0);
        QVERIFY(venv.runs("import fast"));
        QVERIFY(venv.runs("assert 'cublas' not in open('/proc/self/maps').read()"));
        COMPARE_TEXT(raised(venv.checked()), "");
        venv.build("rm -r nvidia");
        QVERIFY(venv.runs("import sys; sys.meta_path[0].find_spec('fast')"));
    }

    void a_framework_that_must_move_takes_the_other_fixes_along() {
        const Venv venv;
        venv.build(framework("2.8.0") + add_on("torchvision", "0.22.0", "torch==2.7.0") +
                   "module graph/_c.so ''; touch graph/__init__.py; for v in 2.1.0 2.2.1; do lib "
                   "graph/libgraph_pytorch_$v.so ''; done; record graph-1.0 graph torch");
        const Report report = venv.checked();
        COMPARE_TEXT(raised(report), "error python.requirement-broken");
        VERIFY_CONTAINS(first_fix(report), "torch==2.2.1 torchvision==0.17.1");
    }

    void independent_fixes_become_one_command_that_every_fault_shares() {
        const Venv venv;
        venv.build(framework("2.8.0") + add_on("torchvision", "0.22.0", "torch==2.7.0") +
                   "mkdir transformers tokenizers; touch transformers/__init__.py; record tokenizers-0.10 tokenizers; "
                   "record transformers-4.50 transformers 'tokenizers>=0.21'");
        const Report report = venv.checked();
        COMPARE_TEXT(raised(report), "error python.requirement-broken, error python.requirement-broken");
        QCOMPARE(report.findings[0].fixes.at(0).commands.size(), 1);
        for (const char* part : {"torchvision==0.23.0", "tokenizers>=0.21"})
            VERIFY_CONTAINS(first_fix(report), part);
        COMPARE_TEXT(report.findings[1].fixes.at(0).commands.at(0).text, first_fix(report));
    }

    void condas_cpu_build_gets_a_conda_spec() {
        const Venv venv;
        venv.build("module other/_c.so ''; record other-1 other");
        add_conda_record(venv, "llama.cpp-6191-cpu_mkl_h1_0", "");
        const Report report = check(venv.prefix(), {.gpus = {"RTX 4090"}, .driver = "575.57"});
        COMPARE_TEXT(raised(report), "warning python.cpu-only-build");
        COMPARE_TEXT(first_fix(report), "conda install -y -p " + venv.prefix() +
                                            " -c conda-forge 'llama.cpp * *cuda*' 'cuda-version <=12.9'");
    }

    void an_environment_without_python_is_mended_by_conda_too() {
        const Scratch scratch;
        scratch.write("env/conda-meta/llama.cpp-6191-cpu_mkl_h1_0.json",
                      R"({"channel": "conda-forge", "files": ["bin/llama-cli"]})");
        scratch.build("exe env/bin/llama-cli 'int main() {}'");
        VERIFY_CONTAINS(first_fix(check(scratch.path("env"), {.gpus = {"RTX 4090"}, .driver = "575.57"})),
                        "'llama.cpp * *cuda*'");
    }

    void condas_add_ons_are_named_so_that_they_stay() {
        const Venv venv;
        venv.build("module other/_c.so ''; record other-1 other");
        add_conda_record(venv, "pytorch-2.7.1-cpu_generic_h1_0", "");
        add_conda_record(venv, "pytorch_scatter-2.1.2-cpu_py311h1_0", "");
        add_conda_record(venv, "libarrow-20.0.0-h1_0_cpu", "");
        QVERIFY(first_fix(check(venv.prefix(), {.gpus = {"T4"}, .driver = "575.57"})).ends_with("' pytorch_scatter"));
    }

    void a_conda_package_that_has_moved_to_the_next_soname_goes_back() {
        const Venv venv;
        venv.build(
            "lib libmath.so.2 'int g(){}'; module app/_c.so 'int f(){g();}' libmath.so.2\n"
            "echo 'from . import _c' >app/__init__.py; record app-1 app; mv libmath.so.2 ../../libmath.so.3");
        add_conda_record(venv, "math-2026.1.0-h1_0", R"("lib/libmath.so.3")");
        VERIFY_CONTAINS(first_fix(venv.checked()), "'math <2026'");
    }

    void a_package_under_a_namespace_is_imported_by_its_whole_name() {
        const Venv venv;
        venv.build(framework("2.8.0") +
                   "mkdir -p lab/audio; echo 'from torch import Gone' >lab/audio/__init__.py\n"
                   "record lab.audio-1.0 lab torch");
        const std::string title =
            "lab-audio 1.0 cannot be imported: ImportError: cannot import name 'Gone' from 'torch'";
        COMPARE_TEXT(venv.checked().findings.at(0).title, title);
        QCOMPARE(imported(venv).findings.at(0).confidence, Confidence::measured);
    }

    void a_lazy_module_has_only_the_names_of_its_table() {
        const Venv venv;
        venv.build(framework("2.8.0") +
                   "mkdir models app; echo '_import_structure = {\"a\": [\"Old\"]}\n"
                   "sys.modules[__name__] = _LazyModule(globals())' >models/__init__.py; record models-1.0 models\n"
                   "echo 'from models import Old, New' >app/__init__.py; record app-1.0 app torch");
        VERIFY_CONTAINS(venv.checked().findings.at(0).title, "cannot import name 'New' from 'models'");
        VERIFY_CONTAINS(first_fix(venv.checked()), R"(--upgrade "app>=1.0" "models>=1.0" torch==2.8.0)");
        venv.build("echo '_import_structure.update(define_import_structure(folder))' >>models/__init__.py");
        COMPARE_TEXT(raised(venv.checked()), "");
    }

    void what_conda_lists_and_the_disk_lacks_is_installed_again_by_conda() {
        const Venv venv;
        venv.build("module other/_c.so ''; record other-1 other");
        add_conda_record(venv, "pytorch-2.7.1-cuda126_h1_0",
                         '"' + venv.site().substr(venv.prefix().size() + 1) + "/torch/__init__.py\"");
        const Report report = venv.checked();
        COMPARE_TEXT(raised(report), "error file.damaged/removed");
        VERIFY_CONTAINS(first_fix(report), "--force-reinstall pytorch=2.7.1=cuda126_h1_0");
    }

    void a_poetry_project_leads_to_its_environment_in_the_cache() {
        HostFiles files;
        const Venv venv;
        venv.build(framework("2.9.1") + add_on("torchvision", "0.23.0", "torch==2.8.0"));
        const std::string project = venv.scratch().path("app");
        venv.scratch().build("mkdir app cache; touch app/pyproject.toml app/poetry.lock; mv venv cache/app-" +
                             poetry_hash_of(files, project) + "-py3.11");
        const ScopedVariable cache("POETRY_VIRTUALENVS_PATH", venv.scratch().path("cache"));
        const Report report = check(project, {.gpus = {"T4"}});
        COMPARE_TEXT(report.environments.at(0).tool, "poetry");
        COMPARE_TEXT(first_fix(report), "poetry -C " + project + " add torchvision==0.24.1");
    }

    void each_environment_of_a_folder_is_judged_by_itself() {
        const Venv healthy("lab/one/.venv");
        healthy.build(framework("2.8.0") + add_on("torchvision", "0.23.0", "torch==2.8.0"));
        healthy.scratch().build("python3 -m venv --without-pip lab/tools");
        const std::string lab = healthy.scratch().path("lab");
        COMPARE_TEXT(check(lab, {.gpus = {"T4"}}).summary.text, "No fault found in any of the 2 environments.");
        healthy.scratch().build(
            "cp -a lab/one lab/two; cd lab/two/.venv/lib/*/site-packages; mv torch-2.8.0.dist-info "
            "torch-2.9.1.dist-info");
        const Report report = check(lab, {.gpus = {"T4"}});
        COMPARE_TEXT(report.summary.text, "Faults in 1 of 3 environments.");
        for (const PythonEnvironment& row : report.environments)
            QCOMPARE(row.status > Status::info, contains(row.prefix, "/two/"));
        VERIFY_CONTAINS(first_fix(report), "lab/two/.venv/bin/python");
        for (const Package& package : report.packages)
            VERIFY_CONTAINS(package.environment, package.version == "2.9.1" ? "/two/" : "/.venv");

        const Report changes = run({.kind = ReportKind::diff, .paths = {lab + "/one", lab + "/two"}, .gpus = {"T4"}});
        QCOMPARE(changes.differences.size(), 2);
        COMPARE_TEXT(changes.differences[0].subject.key, "difference.finding");
        COMPARE_TEXT(changes.differences[1].subject.text + " " + changes.differences[1].second, "Package torch 2.9.1");
    }

    void an_environment_for_another_processor_than_the_gpus() {
        const Venv venv;
        venv.build(framework("2.8.0"));
        if (venv.checked().files.at(0).machine != "x86-64")
            QSKIP("this needs an x86-64 machine");
        COMPARE_TEXT(raised(check(venv.prefix(), {.gpus = {"DGX Spark"}})),
                     "error loader.wrong-architecture/processor");
    }
};

TRIAGE_TEST(EnvironmentsTest)

}  // namespace triage::test

#include "environments_test.moc"
