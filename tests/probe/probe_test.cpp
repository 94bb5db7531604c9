#include "core/os/files.h"
#include "core/os/system.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

/// Puts the fake drivers first, in one of their modes.
struct FakeMachine {
    explicit FakeMachine(const std::string& fake_mode) : mode("GPUTRIAGE_FAKE", fake_mode) {}

    ScopedVariable mode;
    ScopedVariable path{os::is_windows ? "PATH" : "LD_LIBRARY_PATH",
                        fixture_path("drivers") + (os::is_windows ? ";" : ":") + fixture_path("cudnn")};
    // Without nvcc, but with the linker that PoCL runs.
    ScopedVariable no_toolkit{os::is_windows ? "CUDA_PATH" : "PATH", "/usr/bin"};
    ScopedVariable no_home{"CUDA_HOME", ""};
};

Request with_fake_cudnn(ReportKind kind, const Convolution& setup = {}) {
    return {.kind = kind, .cudnn = fixture_path("cudnn"), .convolution = setup};
}

std::ptrdiff_t cuda_devices(const Report& report, Outcome outcome) {
    return std::count_if(report.devices.begin(), report.devices.end(), [outcome](const Device& device) {
        return device.api == Api::cuda && device.kernel.outcome == outcome;
    });
}

bool has_opencl(const Report& report) {
    return any_of(report.devices, [](const Device& device) {
        return device.api == Api::opencl && device.kernel.outcome == Outcome::passed;
    });
}

std::string tile_source(const char* size) {
    return std::string("#define TILE ") + size +
           "\r\n__kernel void tile(__global float4* p) {\r\n__local float4 a[TILE][TILE];\r\n"
           "a[get_local_id(0)][get_local_id(1)] = p[0]; barrier(CLK_LOCAL_MEM_FENCE); p[1] = "
           "a[(int)p[2].x][(int)p[2].y];\r\n}\r\n";
}

}  // namespace

class ProbeTest : public QObject {
    Q_OBJECT

private slots:
    void four_p40s_with_cudnn_8_are_healthy() {
        const FakeMachine fake("print");
        const Report report = run(with_fake_cudnn(ReportKind::inspect));
        COMPARE_TEXT(raised(report), "");
        QCOMPARE(cuda_devices(report, Outcome::passed), 4);
        COMPARE_TEXT(
            report.targets.at(0).label() + " " + report.targets[0].driver + " " + report.machine.cudnn.library.version,
            "Tesla P40 (sm_61) 460.84 8.8.1");
        QVERIFY(any_of(report.machine.cudnn.trials,
                       [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::refused; }));
    }

    void a_named_environments_libraries_are_tried() {
        const Request request{.libraries_from = fixture_path("env")};
        for (const auto& [mode, expected] : Values{{"", ""},
                                                   {"no-half", "error probe.trial-failed/library"},
                                                   {"wrong-product", "error probe.wrong-result/library"},
                                                   {"cublas-13", "error cuda.driver-too-old"}}) {
            const FakeMachine fake(mode);
            const Report report = run(request);
            COMPARE_TEXT(raised(report), expected);
            QCOMPARE(report.machine.math_libraries.at(0).trials.size(), mode == "cublas-13" ? 1U : 3U);
            QVERIFY2(!report.machine.cudnn.library.tried, "the system's cuDNN must not stand in for the environment's");
        }
        COMPARE_TEXT(refusal({.libraries_from = fixture_path("opencl")}), "error.no-libraries-to-try");
    }

    void first_results_come_before_the_long_trials() {
        const FakeMachine fake("");
        Request request = with_fake_cudnn(ReportKind::inspect);
        Report first;
        request.take_first_results = [&first](Report report) { first = std::move(report); };
        QVERIFY(!run(request).machine.cudnn.trials.empty());
        QCOMPARE(cuda_devices(first, Outcome::passed), 4);
        QVERIFY(first.status != Status::ok && first.checks.empty() && first.machine.cudnn.trials.empty());
        QVERIFY(run_gputriage({"inspect", "--json", "-"}).output.starts_with("{"));
    }

    void a_gpus_readings_are_kept_and_only_harm_is_warned_of() {
        const FakeMachine fake("hot");
        const Report report = run({.quick = true});
        COMPARE_TEXT(raised(report), "warning cuda.hardware/overheated");
        const GpuState& state = report.devices.at(0).state;
        COMPARE_TEXT(state.driver_model + " " + state.users.at(0).name + " " + std::to_string(state.users.at(1).bytes),
                     "TCC python 0");
        QCOMPARE(state.throttles, (std::vector{Throttle::power_limit, Throttle::overheated}));
        QVERIFY(report.devices[0].features.empty());
        COMPARE_TEXT(report.devices[0].link + " " + std::to_string(state.celsius), "PCIe 1.0 x16 96");
    }

    void a_superchip_has_no_slot_and_its_driver_gets_the_newer_calls() {
        const FakeMachine fake("superchip");
        const Report report = run({.quick = true});
        const Device& device = report.devices.at(0);
        QVERIFY(device.link.empty() && device.state.link_lanes == 0 && device.state.throttles.empty());
        QCOMPARE(device.state.celsius, 41);
    }

    void each_failure_is_named() {
        for (const auto& [mode, expected] : Values{{"init=34", "error cuda.no-driver/stub"},
                                                   {"init=803", "error cuda.driver-mismatch"},
                                                   {"init=804", "error cuda.driver-mismatch/forward-compatibility"},
                                                   {"init=802", "error cuda.init-failed/fabric-manager"},
                                                   {"init=100", "error cuda.no-device"},
                                                   {"init=999", "error cuda.init-failed"},
                                                   {"wrong", "error probe.wrong-result"},
                                                   {"full", "warning cuda.out-of-memory/full"}}) {
            const FakeMachine fake(mode);
            COMPARE_TEXT(raised(run({.quick = true})), expected);
        }
        const FakeMachine fake("init=100");
        const ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "7");
        COMPARE_TEXT(raised(run({.quick = true})), "error cuda.no-device/hidden");
    }

    void a_crash_names_its_step_and_earlier_results_survive() {
        const FakeMachine fake("crash");
        const Report report = run({.quick = true});
        COMPARE_TEXT(raised(report) + " " + value(report, "step"), "error probe.crashed cuLaunchKernel");
        QCOMPARE(cuda_devices(report, Outcome::skipped), 4);
        COMPARE_TEXT(report.machine.driver(), "460.84");
    }

    void a_silent_driver_is_given_up_and_no_child_stays() {
        const FakeMachine fake("hang");
        const Report report =
            check(source_path("data/driver/cu13.0-sm_90.fatbin"), {.timeout = std::chrono::seconds(3)});
        COMPARE_TEXT(raised(report) + " " + value(report, "step"), "warning probe.timed-out cuInit");
        QCOMPARE(report.findings[0].confidence, Confidence::suspected);
        for (const os::FolderEntry& task : os::list_folder("/proc/self/task").value_or(std::vector<os::FolderEntry>()))
            COMPARE_TEXT(os::read_text("/proc/self/task/" + task.name + "/children").value_or(""), "");
    }

    void the_driver_wins_a_trial() {
        const std::string fatbin = source_path("data/driver/cu13.0-sm_90.fatbin");
        {
            const FakeMachine fake("");
            const Report report = check(fatbin, {.trial = true});
            COMPARE_TEXT(verdicts(report) + " " + name_of(report.findings.at(0).confidence), "none measured");
        }
        const FakeMachine fake("accept-all");
        const Report report = check(fatbin, {.trial = true});
        COMPARE_TEXT(verdicts(report) + " " + report.findings.at(0).id, "native cuda.trial-disagrees");
    }

    void a_refused_convolution_is_blamed_on_one_thing() {
        const FakeMachine fake("");
        const Report report = run(with_fake_cudnn(ReportKind::conv, {.activation = "sigmoid"}));
        COMPARE_TEXT(raised(report), "error cudnn.not-supported/activation");
        QVERIFY(any_of(report.machine.cudnn.trials, [](const ConvolutionTrial& trial) {
            return trial.setup.unfused && trial.outcome == Outcome::passed;
        }));
        COMPARE_TEXT(value(run(with_fake_cudnn(ReportKind::conv, {.layout = "nhwc"})), "blamed"), "layout");
        COMPARE_TEXT(refusal(with_fake_cudnn(ReportKind::conv, {.groups = 5})), "error.conv-groups");
    }

    void a_broken_cudnn_is_named() {
        for (const auto& [mode, expected] : Values{{"mixed", "error cudnn.version-mismatch/parts"},
                                                   {"wrong-convolution", "error probe.wrong-result/cudnn"}}) {
            const FakeMachine fake(mode);
            COMPARE_TEXT(raised(run(with_fake_cudnn(ReportKind::conv))), expected);
        }
    }

    void one_bad_opencl_driver_does_not_hide_the_rest() {
        if (!os::is_file("/etc/OpenCL/vendors/pocl.icd") || os::is_windows)
            QSKIP("this needs PoCL");
        const Scratch scratch;
        scratch.copy("/etc/OpenCL/vendors/pocl.icd", "pocl.icd");
        scratch.write("crashing.icd", fixture_path("opencl/libcrashing.so") + "\r\n");
        scratch.write("gone.icd", "libgone.so.1\n");
        const ScopedVariable vendors("OCL_ICD_VENDORS", scratch.path());
        const Report report = run({.quick = true});
        VERIFY_CONTAINS(raised(report), "warning probe.crashed, warning opencl.no-platform/driver-missing");
        COMPARE_TEXT(value(report, "probe"), "OpenCL libcrashing.so");
        QVERIFY(has_opencl(report));
    }

    void local_memory_is_measured_by_a_real_compiler() {
        if (!has_opencl(run({.quick = true})))
            QSKIP("this needs an OpenCL driver");
        const Scratch scratch;
        const std::string large = scratch.write("large.cl", tile_source("64"));
        const Report report = check(large, {.gpus = {"T4"}});
        COMPARE_TEXT(raised(report), "error opencl.local-memory-exceeded");
        COMPARE_TEXT(join({value(report, "kernel"), value(report, "needed_bytes"), value(report, "limit_bytes"),
                           value(report, "fitting_value")},
                          " "),
                     "tile 65536 49152 32");
        COMPARE_TEXT(raised(check(large, {.gpus = {"H100"}})), "warning opencl.local-memory-exceeded/above-reported");
        const std::string open = scratch.write("open.CL", tile_source("SIZE"));
        COMPARE_TEXT(raised(check(open, {.gpus = {"T4"}, .defines = {"SIZE=32"}})), "");
        VERIFY_CONTAINS(value(check(open, {.gpus = {"T4"}}), "compiler_line"), "SIZE");
    }

    void facts_from_a_real_gpu_are_judged_as_they_were() {
        for (const auto& [name, expected] : Values{{"inspect", ""},
                                                   {"stub", "error cuda.no-driver/stub"},
                                                   {"compat", "error cuda.driver-mismatch/compat"},
                                                   {"conv", "error cudnn.not-supported/activation"},
                                                   {"libraries", ""},
                                                   {"busy", "warning cuda.out-of-memory/taken"},
                                                   {"cudnn-system-ops", "error cudnn.version-mismatch/parts"},
                                                   {"cudnn-system-parts", "error cudnn.version-mismatch/parts"}}) {
            const Report saved = load_report(source_path("data/reports/1/" + name + ".json"));
            COMPARE_TEXT(raised(judged(saved.kind, saved)), expected);
        }
    }

    void a_driver_that_cannot_start_is_explained_by_the_system() {
        const PciCard card{.name = "Tesla T4", .sm = 75};
        const DriverLibrary absent{.tried = true, .load_error = "No such file"};
        const DriverLibrary blind{.tried = true, .loaded = true, .init_code = 100};
        for (const auto& [machine, expected] : std::vector<std::pair<Machine, std::string>>{
                 {{.cuda = absent}, ""},
                 {{.cards = {card}, .cuda = absent}, "error cuda.no-driver/not-installed"},
                 {{.cards = {{.kernel_driver = "nouveau"}}, .cuda = absent}, "error cuda.no-driver/nouveau"},
                 {{.container = true, .cards = {card}, .cuda = absent}, "error cuda.no-driver/container"},
                 {{.wsl = true, .cards = {card}, .cuda = absent}, "error cuda.no-driver/wsl"},
                 {{.cards = {card}, .cuda = blind}, "error cuda.no-driver/module"},
                 {{.kernel_module = "550.54", .device_nodes = DeviceNodes::denied, .cuda = blind},
                  "error cuda.no-device/permissions"}}) {
            Facts facts{.machine = machine};
            facts.machine.probes = {{.name = "CUDA"}};
            COMPARE_TEXT(raised(judged(ReportKind::inspect, facts)), expected);
        }
    }
};

TRIAGE_TEST(ProbeTest)

}  // namespace triage::test

#include "probe_test.moc"
