#include "core/rules/rules.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

std::string ids_for(const Facts& facts) {
    Report report =
        diagnose(facts.log.errors.empty()
                     ? facts.files.empty() && facts.gpu_libraries.empty() ? ReportKind::inspect : ReportKind::check
                     : ReportKind::explain,
                 facts);
    localise(report, Language::chinese);
    Strings ids;
    for (const Finding& finding : report.findings)
        ids.push_back(finding.title == finding.id ? "no title" : finding.id);
    return join(ids, " ");
}

Facts checking(const FileReport& file) {
    return {.files = {file}};
}

}  // namespace

class RemainingFindingsTest : public QObject {
    Q_OBJECT

private slots:
    void from_files() {
        COMPARE_TEXT(ids_for(checking({.faults = {{.kind = FaultKind::symbol,
                                                   .importer = "a.so",
                                                   .symbols = {"f"},
                                                   .host_may_supply = true}}})),
                     "loader.host-symbols");
        COMPARE_TEXT(
            ids_for(checking({.libraries = {{.name = "msvcp140.dll", .supplier = Supplier::redistributable}}})),
            "loader.not-checked");
        COMPARE_TEXT(ids_for(checking({.faults = {{.kind = FaultKind::mixed_parts,
                                                   .library = "libcublasLt.so.12",
                                                   .version = "12.1.0",
                                                   .importer = "libcublas.so.12",
                                                   .detail = "12.4.5"}}})),
                     "loader.mixed-versions");
        COMPARE_TEXT(ids_for({.targets = {{.sm = 90}},
                              .gpu_libraries = {{.name = "libcufft.so.12",
                                                 .code = {.groups = {{.images = {{.sm = 75}}, .count = 1}}}}}}),
                     "cuda.code-not-judged");
        COMPARE_TEXT(ids_for(checking({.name = "libcudart.so.12", .version = "12.4"})), "cuda.oldest-driver");
    }

    void from_machines() {
        COMPARE_TEXT(
            ids_for({.devices = {{.name = "T4",
                                  .kernel = {.outcome = Outcome::refused, .code = 999, .step = "cuLaunchKernel"}}}}),
            "probe.trial-failed");
        COMPARE_TEXT(ids_for({.machine = {.opencl_drivers = {{.library = "libnvidia-opencl.so.1"}}}}),
                     "opencl.driver-not-registered");
        COMPARE_TEXT(
            ids_for({.targets = {{.sm = 89}}, .machine = {.toolkits = {{.version = "11.6"}, {.version = "12.4"}}}}),
            "cuda.arch-unknown-to-compiler");
    }

    void from_logs() {
        COMPARE_TEXT(raised(explain("CUDNN_STATUS_EXECUTION_FAILED")), "error cudnn.failed");
        COMPARE_TEXT(raised(explain("clSetKernelArg failed: -48")), "error opencl.call-failed");
        COMPARE_TEXT(
            raised(explain(
                "The detected CUDA version (12.1) mismatches the version that was used to compile PyTorch (11.7).")),
            "error python.toolkit-mismatch");
        COMPARE_TEXT(ids_for(explain("TF-TRT Warning: Could not find TensorRT")), "log.no-gpu-fault log.harmless");
    }
};

TRIAGE_TEST(RemainingFindingsTest)

}  // namespace triage::test

#include "remaining_findings_test.moc"
