#include "core/formats/python/project_files.h"
#include "tests/support/python_environment.h"

namespace triage::test {

/// Projects that are not installed, judged by what their files will install.
class ProjectFilesTest : public QObject {
    Q_OBJECT

    static Report judge_clone(const Values& files, const std::string& gpu, const std::string& named = {}) {
        const Scratch scratch;
        for (const auto& [name, text] : files)
            scratch.write(name, text);
        return check(scratch.path(named),
                     {.gpus = {gpu}, .driver = "575.57", .python = "3.11", .platform = Platform::gnu_linux});
    }

    static std::string manifest_with(const std::string& requirement) {
        return "[project]\nname = 'app'\nversion = '1'\ndependencies = ['" + requirement + "', 'tqdm']\n";
    }

private slots:
    void each_form_gets_the_verdict_of_its_pins_and_a_fix_in_its_own_terms_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("fix");
        const auto row = [](const char* title, const char* name, const std::string& text, const char* fix) {
            QTest::newRow(title) << name << QString::fromStdString(text) << fix;
        };
        row("list", "requirements.txt", "torch==2.4.1\n", "torch==2.8.0");
        row("standard", "pyproject.toml", manifest_with("torch==2.4.1"), "torch==2.8.0");
        row("uv", "pyproject.toml", manifest_with("torch==2.4.1") + "[tool.uv]\npackage = false\n",
            "uv add --frozen --project");
        row("poetry", "pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.10'\ntorch = '~2.4.0'\n",
            "add torch==");
        row("pixi", "pixi.toml", "[workspace]\nchannels = ['conda-forge']\n[pypi-dependencies]\ntorch = '==2.4.1'\n",
            "pixi add");
        row("conda", "environment.yml", "dependencies:\n  - python=3.11\n  - pip:\n    - torch==2.4.1\n",
            "torch==2.8.0");
        row("conda spec", "environment.yml", "dependencies:\n  - pytorch=2.4.1\n",
            "- conda-forge::pytorch * *cuda*\n- conda-forge::cuda-version >=12.8,<=12.9");
    }

    void each_form_gets_the_verdict_of_its_pins_and_a_fix_in_its_own_terms() {
        QFETCH(QString, name);
        QFETCH(QString, text);
        QFETCH(QString, fix);
        const std::string saved_on_windows = "\xEF\xBB\xBF" + replace_all(text.toStdString(), "\n", "\r\n");
        for (const std::string& bytes : {text.toStdString(), saved_on_windows}) {
            for (const std::string& named : {name.toStdString(), std::string()}) {
                const Values files{{name.toStdString(), bytes}};
                COMPARE_TEXT(raised(judge_clone(files, "RTX 4090", named)), "");
                const Report report = judge_clone(files, "RTX 5090", named);
                COMPARE_TEXT(raised(report), "error cuda.no-kernel-image");
                VERIFY_CONTAINS(first_fix(report), fix.toStdString());
            }
        }
    }

    void a_lock_goes_before_its_manifest_and_only_what_is_reached_counts() {
        const std::string lock = R"(
[[package]]
name = "app"
source = { virtual = "." }
dependencies = [{ name = "torch", version = "2.4.1", marker = "sys_platform == 'linux'" },
                { name = "torch", version = "2.8.0", marker = "sys_platform != 'linux'" }]
[package.optional-dependencies]
serve = [{ name = "vllm" }]
[[package]]
name = "torch"
version = "2.4.1"
source = { registry = "simple" }
[[package]]
name = "torch"
version = "2.8.0"
source = { registry = "simple" }
[[package]]
name = "vllm"
version = "0.11.0"
source = { registry = "simple" }
)";
        const Values files{{"pyproject.toml", manifest_with("torch")}, {"uv.lock", lock}};
        const Report fitting = judge_clone(files, "RTX 4090", "pyproject.toml");
        VERIFY_CONTAINS(fitting.summary.text, ": torch 2.4.1.");
        VERIFY_CONTAINS(first_fix(judge_clone(files, "RTX 5090")), "uv sync");
    }

    void the_locks_of_poetry_and_pixi() {
        const Report poetry =
            judge_clone({{"pyproject.toml", manifest_with("rembg")},
                         {"poetry.lock", "[[package]]\nname = 'onnxruntime-gpu'\nversion = '1.32.0'\n"}},
                        "RTX 4090");
        COMPARE_TEXT(raised(poetry), "error cuda.driver-too-old");
        VERIFY_CONTAINS(first_fix(poetry), "poetry -C ");
        const Report pixi =
            judge_clone({{"pixi.toml", "[workspace]\nchannels = []\n[dependencies]\npytorch-cpu = '*'\n"},
                         {"pixi.lock",
                          "environments:\n  default:\n    packages:\n      linux-64:\n      - conda: "
                          "https://example.org/linux-64/pytorch-2.7.1-cpu_mkl_py311_h1_102.conda\n"}},
                        "RTX 4090");
        COMPARE_TEXT(raised(pixi), "warning python.cpu-only-build");
        for (const char* part :
             {"system-requirements add", "pytorch-cpu\n", "'pytorch <=2.7.1 *cuda*'", "pixi install"})
            VERIFY_CONTAINS(first_fix(pixi), part);
    }

    void a_named_index_decides_the_build() {
        const std::string source =
            "[tool.uv.sources]\ntorch = { index = 'own' }\n[[tool.uv.index]]\nname = 'own'\nexplicit = true\nurl = "
            "'https://download.pytorch.org/whl/";
        COMPARE_TEXT(
            raised(judge_clone({{"pyproject.toml", manifest_with("torch==2.7.1") + source + "cu128'"}}, "RTX 5090")),
            "");
        COMPARE_TEXT(
            raised(judge_clone({{"pyproject.toml", manifest_with("torch==2.7.1") + source + "cpu'"}}, "RTX 5090")),
            "warning python.cpu-only-build");
    }

    void a_file_that_does_not_parse_is_refused_with_its_line() {
        const Scratch scratch;
        for (const auto& [name, text] : Values{{"pyproject.toml", "[project]\nname = = 1\n"},
                                               {"environment.yml", "dependencies:\n  - a: b: [\n"}}) {
            const Finished done = run_gputriage({"check", scratch.write(name, text), "--gpu", "T4", "--lang", "en"});
            QCOMPARE(done.status, 2);
            VERIFY_CONTAINS(done.errors, name + " cannot be read at line 2");
        }
    }

    void a_list_may_come_from_standard_input() {
        const Finished done = run_gputriage({"check", "-", "--gpu", "5090", "--os", "linux", "--lang", "en"}, {},
                                            "# exported\ntorch==2.4.1 \\\n    --hash=sha256:00\n");
        QCOMPARE(done.status, 1);
        VERIFY_CONTAINS(done.output, "torch 2.4.1");
    }

    void what_an_installer_would_pair_wrongly_does_not_pass() {
        for (const char* other : {"torchaudio", "torchao==0.18.0", "unsloth"}) {
            const Report report =
                judge_clone({{"r.txt", std::string("torch==2.8.0\nspeechbrain\n") + other}}, "RTX 4090", "r.txt");
            COMPARE_TEXT(raised(report), "error python.requirement-broken");
            VERIFY_CONTAINS(first_fix(report), "torch==2.8.0");
        }
        const Report fitting = judge_clone({{"r.txt", "torch==2.8.0\nspeechbrain\n"}}, "RTX 4090", "r.txt");
        VERIFY_CONTAINS(fitting.summary.text, "Not judged: speechbrain.");
    }

    void a_whole_list_must_have_the_wheels_that_a_package_does_not_declare() {
        const Report report =
            judge_clone({{"requirements.txt", "ctranslate2==4.4.0\nnvidia-cublas==13.1.0.3\n"}}, "RTX 4090");
        COMPARE_TEXT(raised(report), "warning python.requirement-broken/absent");
        VERIFY_CONTAINS(first_fix(report), "nvidia-cudnn-cu12==8.");
    }

    void conda_specs_are_read_in_each_of_their_spellings() {
        for (const auto& [text, parts] :
             Values{{"pytorch", "pytorch||"},
                    {"conda-forge::pytorch=2.4=*cuda*", "pytorch|==2.4.*|*cuda*"},
                    {"pytorch 2.4.* cpu_mkl*", "pytorch|==2.4.*|cpu_mkl*"},
                    {"cuda-version >=12,<13", "cuda-version|>=12,<13|"},
                    {"pytorch=1.12.1=py3.9_cuda11.3_cudnn8.3.2_0", "pytorch|==1.12.1.*|py3.9_cuda11.3_cudnn8.3.2_0"}}) {
            const CondaSpec spec = parse_conda_spec(text);
            COMPARE_TEXT(join({spec.name, spec.specifier, spec.build}, "|"), parts);
        }
    }

    void a_package_that_the_tables_lack_is_installed_within_what_fits() {
        const auto plan_for = [](const Strings& packages) {
            return run({.kind = ReportKind::advise,
                        .gpus = {"RTX 5090"},
                        .driver = "575.57",
                        .packages = packages,
                        .python = "3.11",
                        .platform = Platform::gnu_linux});
        };
        const Report alone = plan_for({"whisperx"});
        QCOMPARE(alone.status, Status::unknown);
        VERIFY_CONTAINS(alone.plan.commands.at(0).text, "torch>=2.8.0,<=2.10.0");
        COMPARE_TEXT(alone.plan.commands.at(1).text, "python -m pip install -c gpu-constraints.txt whisperx");
        COMPARE_TEXT(plan_for({"torch", "whisperx"}).plan.packages.at(0).name, "torch");
        const Report mistyped = plan_for({"torhc"});
        QVERIFY(mistyped.plan.commands.empty());
        VERIFY_CONTAINS(mistyped.summary.text, "the nearest are torch");
    }
};

TRIAGE_TEST(ProjectFilesTest)

}  // namespace triage::test

#include "project_files_test.moc"
