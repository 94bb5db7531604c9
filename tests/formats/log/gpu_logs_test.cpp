#include "core/formats/log/gpu_logs.h"

#include "tests/support/harness.h"

namespace triage::test {
namespace {

Strings lines_of(const std::string& name) {
    return split(read_file(source_path("data/runs/" + name + ".txt")), "\n");
}

CudnnRefusal refusal_in(const Strings& lines) {
    CudnnLog log;
    for (const std::string& line : lines)
        log.take_line(line, 0);
    return log.last_refusal().value_or(CudnnRefusal());
}

}  // namespace

class GpuLogsTest : public QObject {
    Q_OBJECT

private slots:
    void the_drivers_noise_is_dropped_and_its_refusal_kept() {
        DriverLog log;
        for (const std::string& line : lines_of("cuda-log-no-kernel-image"))
            log.take_line(line);
        const Strings errors = log.errors(false);
        QCOMPARE(errors.size(), 1U);
        VERIFY_CONTAINS(errors[0], "_Z9blur_rowsPf");
        COMPARE_TEXT(explain(errors[0]).findings.at(0).id, "cuda.no-kernel-image");
    }

    void a_full_gpu_counts_only_if_the_run_failed() {
        DriverLog log;
        log.take_line("[17:22:08.707][14][CUDA][E] Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2");
        QCOMPARE(log.errors(false).size(), 0U);
        QCOMPARE(log.errors(true).size(), 1U);
    }

    void cudnn_names_the_call_and_its_reason() {
        const CudnnRefusal refusal = refusal_in(lines_of("cudnn-level-2-fused-sigmoid"));
        COMPARE_TEXT(refusal.call, "cudnnConvolutionBiasActivationForward");
        COMPARE_TEXT(refusal.status, "CUDNN_STATUS_NOT_SUPPORTED");
        VERIFY_CONTAINS(refusal.reason, "make_convolution_bias_activation_plan");
        QVERIFY(refusal.is_of_work() && !refusal.convolution);
    }

    void full_descriptors_give_the_convolution() {
        const Convolution setup =
            refusal_in(lines_of("cudnn-level-3-fused-sigmoid")).convolution.value_or(Convolution());
        COMPARE_TEXT(setup.activation, "sigmoid");
        QCOMPARE(setup.input, (std::vector{1, 4, 16, 32}));
        QCOMPARE(setup.filter, (std::vector{2, 3, 3}));
    }

    void a_fast_path_that_is_passed_over_is_no_refusal() {
        const std::string call = "W! CuDNN (v91900 56) function cudnnBatchNormalizationForwardTrainingEx() called:";
        const std::string warning = "w!         Warning: CUDNN_STATUS_NOT_SUPPORTED; Reason: ";
        COMPARE_TEXT(refusal_in({call, warning + "!canRunSemiPersist"}).call, "");
        QVERIFY(!refusal_in({call, warning + "another check"}).is_of_work());
    }

    void a_refused_question_is_no_refused_work() {
        QVERIFY(!refusal_in({"W! CuDNN (v91400 64) function cudnnBackendFinalize() called:",
                             "w!         Warning: CUDNN_STATUS_NOT_SUPPORTED; Reason: no engine"})
                     .is_of_work());
    }
};

TRIAGE_TEST(GpuLogsTest)

}  // namespace triage::test

#include "gpu_logs_test.moc"
