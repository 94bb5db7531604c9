#include "core/formats/binary/binary.h"
#include "core/knowledge/image_choice.h"
#include "core/os/files.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

Report judge_fatbin(const std::string& name, const Request& request) {
    return check(source_path("data/driver/" + name + ".fatbin"), request);
}

const std::string toolkit = TOOLKIT_FOLDER;

}  // namespace

class GpuCodeTest : public QObject {
    Q_OBJECT

private slots:
    void every_recorded_driver_result_is_predicted() {
        const Strings rows = words(read_file(source_path("data/driver/expected.tsv")), "\n");
        QCOMPARE(rows.size(), 55U);
        for (std::size_t i = 1; i < rows.size(); ++i) {
            const Strings cells = split(rows[i], "\t");
            const auto binary = read_binary(*os::open_file(source_path("data/driver/" + cells[0])), cells[0]);
            Strings predicted{cells[0]};
            for (const JitSetting jit : {JitSetting{}, JitSetting{.forced = true}, JitSetting{.disabled = true}})
                predicted.push_back(std::to_string(
                    choose_image(binary->gpu_code.groups.at(0).images, {.arch = 90, .cuda = "13.0"}, jit).code));
            COMPARE_TEXT(join(predicted, " "), join(cells, " "));
        }
    }

    void families_and_exact_targets() {
        COMPARE_TEXT(verdicts(judge_fatbin("cu13.0-sm_86", {.gpus = {"8.0", "8.6", "8.9", "9.0", "Orin"}})),
                     "none native native none unknown");
        COMPARE_TEXT(verdicts(judge_fatbin("cu13.0-sm_100f", {.gpus = {"10.0", "10.3", "12.0"}})),
                     "native native none");
        COMPARE_TEXT(verdicts(judge_fatbin("cu13.0-compute_90a", {.gpus = {"9.0", "B200"}})), "jit none");
        COMPARE_TEXT(verdicts(judge_fatbin("cu13.0-sm_90", {.gpus = {"14.0"}})), "unknown");
    }

    void kernels_for_particular_chips_do_not_speak_for_a_package() {
        const ModuleGroup general{.images = {{.sm = 80}, {.sm = 90}}, .count = 200};
        const ModuleGroup special{.images = {{.sm = 90, .reach = FeatureSet::exact}}, .count = 300};
        const auto judged = [](const std::string& package, std::vector<GpuLibrary> libraries) {
            Facts facts{.targets = {{.arch = 89}}, .gpu_libraries = std::move(libraries), .packages = {{package}}};
            for (GpuLibrary& library : facts.gpu_libraries)
                library.package = package;
            return raised(diagnose(ReportKind::check, facts));
        };
        const GpuCode both{.groups = {general, special}};
        COMPARE_TEXT(judged("onnxruntime-gpu", {{.name = "libonnxruntime_providers_cuda.so", .code = both}}), "");
        COMPARE_TEXT(judged("vllm", {{.name = "_C.abi3.so", .code = both}}), "");
        COMPARE_TEXT(judged("other", {{.name = "_C.abi3.so", .code = both}}), "warning cuda.no-kernel-image/partial");
        const GpuLibrary add_on{.name = "_hopper.abi3.so", .code = {.groups = {special}}};
        COMPARE_TEXT(judged("other", {add_on, {.name = "_C.abi3.so", .code = {.groups = {general}}}}), "");
        COMPARE_TEXT(judged("other", {add_on}), "error cuda.no-kernel-image/gpu-too-old");
    }

    void the_driver_and_its_variables_count() {
        COMPARE_TEXT(raised(judge_fatbin("cu13.2-compute_75", {.gpus = {"H100"}, .driver = "580.65"})),
                     "error cuda.ptx-too-new");
        COMPARE_TEXT(raised(judge_fatbin("cu13.0-sm_80+sm_90+compute_90-size", {.gpus = {"H100"}, .driver = "535.54"})),
                     "error cuda.driver-too-old/zstd");
        COMPARE_TEXT(
            raised(judge_fatbin("cu13.0-sm_90", {.gpus = {"H100"}, .environment = {{"CUDA_FORCE_PTX_JIT", "1"}}})),
            "error cuda.no-kernel-image/jit-forced");
        COMPARE_TEXT(raised(judge_fatbin("cu12.9-sm_61", {.gpus = {"P40"}, .driver = "590.44"})),
                     "warning cuda.no-device/driver-dropped-gpu");
        COMPARE_TEXT(judge_fatbin("cu13.0-compute_75", {.gpus = {"H100"}}).findings.at(0).id, "cuda.jit-compile");
    }

    void advice_keeps_to_what_supports_the_gpu() {
        const Fix fix = judge_fatbin("cu13.0-sm_75", {.gpus = {"P40"}, .driver = "460.84"}).findings.at(0).fixes.at(0);
        VERIFY_CONTAINS(fix.action.text, "CUDA 8.0 to 11.8");
        COMPARE_TEXT(fix.commands.at(0).text, "-gencode arch=compute_61,code=sm_61");
    }

    void ptx_reads_the_same_however_it_was_saved() {
        const Scratch scratch;
        const std::string text = "/* a */\r\n.version 7.8\r\n.target sm_70\r\n.visible .entry k()\r\n{}\r\n";
        const Request old_driver{.gpus = {"V100", "P40"}, .driver = "460.84"};
        COMPARE_TEXT(verdicts(check(scratch.write("K.PTX", "\xEF\xBB\xBF" + text), old_driver)), "ptx-too-new none");
    }

    void linked_libraries_data() {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("second");
        QTest::addColumn<QString>("link");
        QTest::addColumn<QString>("verdict");
        const QString only = "-gencode arch=compute_%1,code=sm_%1 ";
        QTest::newRow("one lacks it") << only.arg(75) + only.arg(90) << only.arg(75) << ""
                                      << "partial";
        QTest::newRow("one has PTX") << only.arg(90) << "-gencode arch=compute_80,code=compute_80"
                                     << ""
                                     << "jit";
        QTest::newRow("foreign stub") << only.arg(90) << only.arg("90a") << ""
                                      << "native";
        QTest::newRow("fitting stub") << only.arg(75) + only.arg(86) << only.arg(75) + only.arg(86) << "-arch=sm_90"
                                      << "none";
        QTest::newRow("rdc, both PTX") << "-rdc=true -arch=sm_80"
                                       << "-rdc=true -arch=sm_80"
                                       << "-arch=sm_80"
                                       << "jit";
        QTest::newRow("rdc, one PTX") << "-rdc=true -arch=sm_80"
                                      << "-rdc=true " + only.arg(80) << "-arch=sm_80"
                                      << "partial";
        QTest::newRow("rdc, no PTX") << "-rdc=true " + only.arg(80) << "-rdc=true " + only.arg(80) << "-arch=sm_80"
                                     << "none";
    }

    void linked_libraries() {
        if (toolkit.empty() || !has_program("bash"))
            QSKIP("this needs nvcc");
        QFETCH(QString, first);
        QFETCH(QString, second);
        QFETCH(QString, link);
        QFETCH(QString, verdict);
        const Scratch scratch;
        scratch.write("a.cu", "__global__ void first(int* p) { *p = 1; }");
        scratch.write("b.cu", "namespace app { __global__ void second(float* p) { *p = 2; } }");
        const std::string nvcc = toolkit + "/bin/nvcc -Xcompiler -fPIC ";
        scratch.build(nvcc + "-c a.cu " + first.toStdString() + "\n" + nvcc + "-c b.cu " + second.toStdString() + "\n" +
                      nvcc + "-shared a.o b.o -o libk.so " + link.toStdString());
        const Report report = check(scratch.path("libk.so"), {.gpus = {"9.0"}});
        COMPARE_TEXT(verdicts(report), verdict.toStdString());
        if (verdict == "partial")
            COMPARE_TEXT(raised(report) + " " + value(report, "kernels"),
                         "warning cuda.no-kernel-image/partial app::second(float*)");
        if (verdict == "native")
            VERIFY_CONTAINS(raised(check(scratch.path("libk.so"), {.gpus = {"A100"}, .driver = "450.80.02"})),
                            "error cuda.driver-too-old");
    }

    void the_toolkits_libraries() {
        if (!os::is_file(toolkit + "/lib64/libcublas.so.13"))
            QSKIP("this needs the libraries of CUDA 13");
        for (const std::string name :
             {"cublas", "cublasLt", "cudnn", "cusparse", "cusolver", "curand", "nccl", "cufft"}) {
            const std::string path = toolkit + "/lib64/lib" + name + ".so";
            if (!os::is_file(path))
                continue;
            COMPARE_TEXT(raised(check(path, {.gpus = {"7.5", "8.9", "9.0", "12.0"}})), "");
            COMPARE_TEXT(verdicts(check(path, {.gpus = {"6.1", "7.0"}})),
                         name == "cufft" ? "unknown unknown" : "none none");
        }
        const Report report = check(toolkit + "/lib64/libcublas.so.13", {.gpus = {"Tesla P40"}});
        COMPARE_TEXT(report.findings.at(0).title, "libcublas.so.13 has no code for Tesla P40 (sm_61)");
        QCOMPARE(library_named(report, "libcublasLt.so.13").status, LibraryStatus::found);
    }

    void a_static_runtime_shows_without_gpu_code() {
        if (!os::is_file(toolkit + "/lib64/libcudart.so.13") || !has_program("gcc"))
            QSKIP("this needs the runtime of CUDA 13");
        const Scratch scratch;
        scratch.build("exe app 'int main() { int n; return cudaGetDeviceCount(&n); }' " + toolkit +
                      "/lib64/libcudart_static.a -lstdc++ -s");
        COMPARE_TEXT(raised(check(scratch.path("app"), {.gpus = {"H100"}, .driver = "550.54"})),
                     "error cuda.driver-too-old");
        COMPARE_TEXT(raised(check(scratch.path("app"), {.gpus = {"H100"}, .driver = "580.65"})), "");
    }
};

TRIAGE_TEST(GpuCodeTest)

}  // namespace triage::test

#include "gpu_code_test.moc"
