#include "core/formats/python/requirements_file.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

/// Prints what pip makes of each file: its requirements that apply and its options, or "refused".
const char* const pips_reading = R"(
import sys
from pip._internal.req.req_file import RequirementsFileParser, get_line_parser
from pip._internal.req.constructors import install_req_from_line
from pip._vendor.packaging.utils import canonicalize_name
target = dict(python_version="3.10", python_full_version="3.10.99", implementation_version="3.10.99", extra="",
              platform_machine="x86_64")
for path in sys.argv[1:]:
    said = []
    try:
        for line in RequirementsFileParser(None, get_line_parser(None))._parse_file(path, False):
            if line.is_requirement:
                wanted = install_req_from_line(line.requirement)
                if not wanted.markers or wanted.markers.evaluate(target):
                    said += [canonicalize_name(wanted.name), *sorted(wanted.extras), *sorted(map(str, wanted.specifier))]
                continue
            o = line.opts
            said += ["r:" + v for v in o.requirements] + ["c:" + v for v in o.constraints]
            said += ["i:" + o.index_url] if o.index_url else []
            said += ["x:" + v for v in o.extra_index_urls] + ["f:" + v for v in o.find_links]
    except Exception:
        said = ["refused"]
    print(*said, ".")
)";

std::string our_reading(const std::string& text) {
    const Values letters{{"--requirement", "r:"},
                         {"--constraint", "c:"},
                         {"--index-url", "i:"},
                         {"--extra-index-url", "x:"},
                         {"--find-links", "f:"}};
    Strings said;
    for (const RequirementLine& line : parse_requirements_file(text, {{"PINNED", "2.1.0"}})) {
        if (!line.understood)
            return "refused .";
        for (const auto& [name, value] : line.options) {
            if (letters.contains(name))
                said.push_back(letters.at(name) + value);
        }
        if (!line.options.empty() || !line.requirement.applies(marker_variables(false, "x86-64", "3.10")))
            continue;
        said.push_back(line.requirement.name);
        for (Strings part : {line.requirement.extras, words(line.requirement.specifier, ",")}) {
            std::ranges::sort(part);
            append(said, part);
        }
    }
    said.emplace_back(".");
    return join(said, " ");
}

Strings forms_of_lines() {
    Strings forms = split(
        "Torch == 2.1.0|torch==2.1.0\t# pinned|torch (>=2, <2.2)|  torch\r\n\r\nnumpy\r|A__b.C~=1.2|"
        "torch\\\n==2.1.\\\n0|# a \\\ntorch|torch \\\n# a\nnumpy|torch # a \\\nnumpy|torch\\|torch\fnumpy|"
        "torch==2.1.0 \\\n    --hash=sha256:ab \\\n    --hash sha256:cd|torch --index-url https://a.example|"
        "jax[cuda12, tpu]>=0.4|jax [cuda12] ==0.4.*|jax[cuda12|torch==${PINNED}|torch===2.1.0|torch==1!2.0rc1.post2|"
        "torch=>2|torch=2.1|torch 2.1|torch==2.1 numpy|pip install torch|torch_|torch --no-such|--hash|"
        "-rbase.txt|-r\tbase.txt|--requirement=base.txt|--requirem base.txt|-r \"my dir/c.txt\"|-r 'a b'\\ c|"
        "-r a\\b.txt|-r \"a\\b.txt\"|-r \"open|-r|-cc.txt|--constraint "
        "c.txt|-ihttps://a.example|--index-url=https://a.example|"
        "--index https://a.example|--pypi-url https://a.example|--pre --extra-index-url https://a.example -f wheels|"
        "--no|--pre=1|-x|--no-binary :all:|--trusted-host a.example|"
        "https://a.example/torch-2.1.0%2Bcu118-cp310-cp310-linux_x86_64.whl#sha256=ab|"
        "./w/Torch-2.1.0-cp310-cp310-linux_x86_64.whl; os_name == 'posix'|git+https://a.example/v.git@main#egg=Vision|"
        "torch @ git+https://a.example/t.git ; os_name == 'nt'|torch@file:///src/torch",
        "|");
    for (const std::string& marker : split(
             "platform_python_implementation == 'CPython'|platform_python_implementation == 'cpython'|"
             "implementation_name != \"pypy\"|sys_platform == 'Linux'|sys.platform == 'linux'|'linux' in sys_platform|"
             "platform_machine not in 'arm64 aarch64'|python_version < '3.9'|python_version>='3.9'and os_name=='posix'|"
             "'3.9' < python_version|python_version ~= '3.8'|python_version == '3.*'|python_version in '3.10 3.11'|"
             "python_full_version == '3.10.*'|implementation_version >= '3.8.1'|extra == 'gpu'|extra != 'gpu'|"
             "os_name == 'nt' or os_name == 'posix' and python_version < '3'|(os_name == 'nt' or (os_name == 'posix'))|"
             "os == 'nt'|os_name = 'nt'|os_name == nt|(os_name == 'nt'|os_name == 'nt|os_name == 'nt' and|os_name",
             "|"))
        forms.push_back("torch==2.1.0 ; " + marker);
    return forms;
}

const std::string old_wheel = "https://download.pytorch.org/whl/cu118/torch-2.1.0%2Bcu118-cp310-cp310-linux_x86_64.whl";

}  // namespace

class PinListsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    Report on_5090(const std::string& text, const char* name = "requirements.txt") const {
        return check(scratch_.write(name, text), {.gpus = {"5090"}, .python = "3.10", .platform = Platform::gnu_linux});
    }

private slots:
    void lines_are_read_as_pip_reads_them() {
        SKIP_WITHOUT("python3")
        if (scratch_.shell("python3 -c 'import pip'").status != 0)
            QSKIP("this needs pip, which is not installed");
        const Strings forms = forms_of_lines();
        std::string command = "PINNED=2.1.0 python3 " + scratch_.write("reading.py", pips_reading);
        for (std::size_t i = 0; i < forms.size(); ++i)
            command += " " + scratch_.write("form" + std::to_string(i), forms[i]);
        const Finished pip = scratch_.shell(command);
        const Strings readings = words(pip.output, "\n");
        QVERIFY2(readings.size() == forms.size(), pip.errors.c_str());
        std::string differences;
        for (std::size_t i = 0; i < forms.size(); ++i) {
            if (our_reading(forms[i]) != readings[i])
                differences += forms[i] + ": " + our_reading(forms[i]) + " pip: " + readings[i] + "\n";
        }
        QVERIFY2(differences.empty(), differences.c_str());
    }

    void an_old_torch_is_seen_however_it_is_asked_for() {
        scratch_.write("my dir/old.txt", "torch==2.1.0\n");
        const ScopedVariable variable("PINNED", "2.1.0");
        for (const std::string& text : Strings{
                 "torch @ " + old_wheel, old_wheel, "-c 'my dir/old.txt'\ntorch", "torchvision\n-c'my dir/old.txt'",
                 "-r \"my dir/old.txt\"", "-ihttps://download.pytorch.org/whl/cu118\ntorch",
                 "-i https://mirror.example/pytorch-wheels/cu121/\ntorch", "torch>=2\nTorch<2.2", "torch<2.2\ntorch>=2",
                 "torch==2.1.0+cu118\ntorch>=2", "torch==2.1.0\t# pinned", "torch==${PINNED}", "\xEF\xBB\xBFtorch<2.2",
                 "torch==2.1.0; platform_python_implementation == 'CPython'", "torch==2.1.0\nwhat is this"})
            QVERIFY2(raised(on_5090(text + "\ntriton\n")).starts_with("error cuda.no-kernel-image"), text.c_str());
    }

    void what_is_not_understood_or_seen_is_unknown() {
        for (const char* line :
             {"torch @ file:///opt/conda/conda-bld/pytorch_1695392035891/work", "torch=>2", "torch==${NOT_SET_AT_ALL}",
              "git+https://example.org/pytorch.git", "-e .", "-e git+https://example.org/p.git#egg=torch", "--no-such",
              "-r https://example.org/base.txt", "torch==2.1.0; platform_release > '5'", "--no-index\ntorch",
              "-i https://download.pytorch.org/whl/nightly/cu128\ntorch", "torch 2.8.0 /src/pytorch",
              "-i https://download.pytorch.org/whl/rocm6.2\ntorch", "./torch-2.8.0-cp310-cp310-linux_x86_64.whl"}) {
            const Report report = on_5090(std::string("triton\n") + line);
            QVERIFY2(report.status == Status::unknown, line);
            VERIFY_CONTAINS(report.findings.at(0).title, "Line 2 of requirements.txt");
        }
        QVERIFY(
            !contains(render(on_5090("torch @ https://me:hunter2@example.org/t.zip"), Format::json, {}), "hunter2"));
    }

    void a_list_that_fits_says_what_was_judged() {
        scratch_.write("unused.txt", "jax==0.4.1\n");
        const Report report = on_5090(
            "-c unused.txt\n--extra-index-url https://download.pytorch.org/whl/cu118\ntorch>=2.8,<2.9\n"
            "clip @ git+https://example.org/clip.git\ntorch==2.1.0; sys_platform == 'darwin'\n");
        QCOMPARE(report.status, Status::ok);
        VERIFY_CONTAINS(report.summary.text, "torch 2.8.0");
    }

    void pins_that_exclude_each_other_are_an_error() {
        for (const char* text : {"torch==2.8.0\ntorch==2.7.1", "torch>=2.8\ntorch<2.2"}) {
            const Report report = on_5090(text);
            COMPARE_TEXT(raised(report), "error python.no-build-fits/contradiction");
            QVERIFY2(!contains(report.findings.at(0).title, "5090"), report.findings[0].title.c_str());
        }
        const Report report = run({.kind = ReportKind::advise,
                                   .gpus = {"T4"},
                                   .packages = {"torch>=2", "torch<2.2"},
                                   .platform = Platform::gnu_linux});
        COMPARE_TEXT(report.plan.packages.at(0).version, "2.1.2");
    }

    void a_lock_for_some_pythons_is_judged_without_one() {
        const std::string path = scratch_.write("requirements.txt", "torch==2.1.0 ; python_version < '3.12'\ntriton\n");
        COMPARE_TEXT(raised(check(path, {.gpus = {"5090"}, .platform = Platform::gnu_linux})),
                     "error cuda.no-kernel-image");
    }

    void a_listing_may_have_its_prompt_and_notices() {
        const std::string rows =
            "Package Version Editable project location\n------- -------\nmine 0.1 /my src\ntorch 2.1.0\n";
        for (const std::string& text : Strings{
                 "(venv) me@box:~/app$ pip list\n" + rows + "(venv) me@box:~/app$ \n",
                 "PS C:\\My App> python -m pip list\n" + rows,
                 rows + "\n[notice] A new release of pip is available: 23.2 -> 24.0\n[notice] To update, run: pip\n",
                 "[root@box ~]# pip3 freeze | grep torch\ntorch==2.1.0\n",
                 std::string("$ conda list\n# packages in environment at /opt/conda:\n_libgcc_mutex 0.1 main\ntzdata "
                             "2024a h0_0\n") +
                     "pytorch 2.1.0 py3.10_cuda11.8_cudnn8.7.0_0 pytorch\n"}) {
            const Report report = on_5090(text, "saved.txt");
            COMPARE_TEXT(raised(report), "error cuda.no-kernel-image");
            QCOMPARE(report.findings.size(), 1U);
        }
    }
};

TRIAGE_TEST(PinListsTest)

}  // namespace triage::test

#include "pin_lists_test.moc"
