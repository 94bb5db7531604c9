#include <re2/re2.h>

#include "core/base/unicode.h"
#include "core/formats/log/log_reader.h"
#include "core/knowledge/log_patterns.h"
#include "tests/support/harness.h"
#include "tests/support/log_cases.h"

namespace triage::test {
namespace {

std::string cut_at(std::string_view text, std::size_t width) {
    std::string out;
    for (std::size_t column = 0; !text.empty();) {
        const char32_t c = take_character(text);
        if (c != '\n' && column == width) {
            out += '\n';
            column = 0;
        }
        append_utf8(out, c);
        column = c == '\n' ? 0 : column + 1;
    }
    return out;
}

std::string as_utf16(const std::string& text) {
    const QString wide = QChar(QChar::ByteOrderMark) + QString::fromStdString(text);
    return {reinterpret_cast<const char*>(wide.utf16()), static_cast<std::size_t>(wide.size()) * 2};
}

/// What is wrong with the answer to a case; empty if nothing is.
std::string mistake(const LogCase& expected, const std::string& text) {
    const Report report = explain(text);
    const std::string cause = raised(report).empty() ? "none" : report.findings.front().id;
    bool right = has(expected.causes, cause) && raised(report).find_first_of(",(") == std::string::npos;
    for (const std::string& pair : expected.values)
        right = right && value(report, std::string(before(pair, "=")).c_str()) == after(pair, "=");
    return right ? "" : raised(report) + " for: " + text.substr(0, 300) + "\n";
}

}  // namespace

class LogsTest : public QObject {
    Q_OBJECT

private slots:
    void a_long_line_is_quoted_where_it_matters() {
        const Report report =
            explain(std::string(900, '.') + " CUDA error: invalid device ordinal " + std::string(900, '.'));
        VERIFY_CONTAINS(report.findings.at(0).evidence.at(0).message.text, "invalid device ordinal");
    }

    void every_pattern_compiles() {
        for (const LogPattern& pattern : log_patterns())
            QVERIFY2(RE2(pattern.expression, RE2::Latin1).ok(), pattern.name.c_str());
    }

    void each_case_has_one_first_cause_however_it_was_saved() {
        std::string mistakes;
        for (const LogCase& expected : log_cases()) {
            const std::string& text = expected.text;
            const std::string prefixed =
                replace_all("\n" + text, "\n", "\x1b[0m\n> 2026-01-02T03:04:05.678Z [rank0]: \x1b[31m");
            for (const std::string& saved :
                 {text, as_utf16(replace_all(text, "\n", "\r\n")), prefixed, cut_at(text, 80)})
                mistakes += mistake(expected, saved);
        }
        QVERIFY2(mistakes.empty(), mistakes.c_str());
    }

    void a_healthy_machines_output_raises_nothing() {
        for (const std::string& path : files_in(source_path("data/machine"))) {
            const Report report = explain(read_file(path));
            COMPARE_TEXT(raised(report) + value(report, "gpu_cc") + " " + value(report, "driver"), "9.0 580.178.04");
        }
    }

    void red_herrings_and_the_next_failure_are_named() {
        const Finding allowed =
            explain("Tesla P40\nDriver Version: 460.84\nnvcc 11.8\nno kernel image is available").findings.at(0);
        VERIFY_CONTAINS(allowed.remarks.at(0).text, "is not the fault");
        const Finding stale =
            explain("Cuda 11.6\nset(CMAKE_CUDA_ARCHITECTURES 89)\n无法定位程序输入点 cudaMallocAsync 于动态链接库")
                .findings.at(0);
        VERIFY_CONTAINS(stale.remarks.back().text, "needs CUDA 11.8");
        const Report named =
            run({.kind = ReportKind::explain, .pasted_text = "no kernel image is available", .gpus = {"T4"}});
        COMPARE_TEXT(value(named, "gpu_cc"), "7.5");
    }

    void an_error_is_found_in_the_middle_of_a_long_log() {
        for (const std::string end : {"\n", " "}) {
            std::string filler;
            for (int step = 0; step < 20'000; ++step)
                filler += "epoch 1 step " + std::to_string(step) + " cuda:0 loss 0.25" + end;
            LogReader reader("long");
            reader.feed(filler + "CUDA out of memory. Tried to allocate 2.00 GiB" + end + filler);
            const Log log = reader.finish();
            COMPARE_TEXT(log.errors.at(0).values.at("amount"), "2.00 GiB");
            QCOMPARE(log.errors[0].line, end == "\n" ? 20'001 : 1);
        }
    }

    void empty_and_binary_input_is_refused() {
        COMPARE_TEXT(refusal({.kind = ReportKind::explain, .pasted_text = " \r\n"}), "error.log-empty");
        COMPARE_TEXT(refusal({.kind = ReportKind::explain, .paths = {source_path("data/driver/cu13.0-sm_90.fatbin")}}),
                     "error.log-binary");
    }
};

TRIAGE_TEST(LogsTest)

}  // namespace triage::test

#include "logs_test.moc"
