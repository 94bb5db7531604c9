#include "core/base/containers.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

class CheckList {
public:
    explicit CheckList(const Report& report) : report_(report) {}

    std::vector<Check> run() {
        for (const UnreadFile& file : report_.unread)
            checks_.push_back({{"check.path", {{"path", file.path}}}, CheckState::skipped, {"skipped.no-permission"}});
        if (!report_.files.empty())
            list_files();
        if (!report_.kernels.empty())
            add("check.kernel-source", {"opencl.*"},
                report_.kernels.front().builds.empty() ? "skipped.no-compiler" : "");
        if (report_.kind == ReportKind::inspect)
            list_machine();
        if (report_.kind == ReportKind::inspect || report_.kind == ReportKind::conv)
            list_cudnn();
        if (report_.kind == ReportKind::explain) {
            add("check.log", {"*"});
            add("check.local-machine", {}, "skipped.log-only");
        }
        for (const ProbeRun& run : report_.machine.probes) {
            if (run.ending != Ending::finished)
                checks_.push_back({{"check.probe", {{"probe", run.name}}},
                                   run.ending == Ending::cancelled ? CheckState::skipped : CheckState::crashed,
                                   {"ending." + name_of(run.ending), {{"step", run.step}, {"detail", run.detail}}}});
        }
        return std::move(checks_);
    }

private:
    /// A check has failed if an error or warning has one of its ids.
    void add(const char* subject, const Strings& ids, std::string_view skipped_because = {}) {
        const bool failed = any_of(report_.findings, [&ids](const Finding& finding) {
            return finding.severity != Severity::info && glob_match_any(ids, finding.id);
        });
        if (report_.cancelled && skipped_because.empty())
            skipped_because = "ending.cancelled";
        if (failed || skipped_because.empty())
            checks_.push_back({{subject}, failed ? CheckState::failed : CheckState::passed});
        else
            checks_.push_back({{subject}, CheckState::skipped, {std::string(skipped_because)}});
    }

    void list_files() {
        if (any_of(report_.files, [](const FileReport& file) { return !file.machine.empty(); })) {
            add("check.libraries",
                {"loader.library-missing", "loader.wrong-architecture", "cuda.no-driver", "file.damaged"});
            add("check.symbols", {"loader.symbol-missing", "loader.version-missing", "cudnn.version-mismatch"});
        }
        if (any_of(report_.files,
                   [](const FileReport& file) { return !file.system_seen && file.role != FileRole::plug_in; }))
            add("check.system-libraries", {}, "skipped.no-system");
        if (report_.gpu_libraries.empty())
            return;
        const bool doubt = any_of(report_.gpu_libraries, [](const GpuLibrary& library) {
            return any_of(library.verdicts, [](const Verdict& verdict) { return verdict.result == Result::unknown; });
        });
        const char* undecided = doubt ? "skipped.some-unknown" : "";
        add("check.gpu-code", {"cuda.no-kernel-image", "cuda.ptx-too-new"},
            report_.targets.empty() ? "skipped.no-gpu" : undecided);
        const bool knows_driver = !report_.targets.empty() &&
                                  all_of(report_.targets, [](const Target& target) { return !target.cuda.empty(); });
        add("check.driver-version", {"cuda.driver-too-old"}, knows_driver ? "" : "skipped.no-driver-given");
        list_trials();
    }

    void list_trials() {
        int tried = 0;
        int untried = 0;
        for (const GpuLibrary& library : report_.gpu_libraries) {
            for (const GroupTrial& trial : library.trials) {
                untried += trial.untried;
                for (const auto& [code, count] : trial.codes)
                    tried += count;
            }
        }
        if (tried > 0)
            checks_.push_back({{"check.trial", {{"count", std::to_string(tried)}}}});
        if (untried > 0)
            checks_.push_back(
                {{"check.trial", {{"count", std::to_string(untried)}}}, CheckState::skipped, {"skipped.jit-budget"}});
    }

    std::string_view kernel_skip(Api api, std::string_view no_device) const {
        const auto of_api = [api](const Device& device) { return device.api == api && device.usable; };
        if (!any_of(report_.devices, of_api))
            return no_device;
        return any_of(report_.devices,
                      [&](const Device& device) { return of_api(device) && device.kernel.outcome == Outcome::skipped; })
                   ? "skipped.not-reached"
                   : "";
    }

    void add_kernels(const char* subject, Api api, std::string_view no_device) {
        add(subject, {}, kernel_skip(api, no_device));
        if (any_of(report_.devices, [api](const Device& device) {
                return device.api == api && device.kernel.outcome > Outcome::passed;
            }))
            checks_.back() = {{subject}, CheckState::failed};
    }

    void list_machine() {
        const Machine& machine = report_.machine;
        const bool cuda_works =
            any_of(report_.devices, [](const Device& device) { return device.api == Api::cuda && device.usable; });
        add("check.cuda-driver", {"cuda.no-driver", "cuda.no-device", "cuda.driver-mismatch", "cuda.init-failed"},
            cuda_works ? "" : "skipped.no-cuda-device");
        add_kernels("check.cuda-kernels", Api::cuda, "skipped.no-cuda-device");
        const char* no_gpu = cuda_works ? "" : "skipped.no-cuda-device";
        add("check.toolkits", {"cuda.arch-unknown-to-compiler", "cuda.driver-too-old"},
            machine.toolkits.empty() ? "skipped.none-installed" : no_gpu);
        add("check.opencl-drivers", {"opencl.no-platform", "opencl.driver-not-registered"},
            machine.opencl_platforms.empty() ? "skipped.no-opencl-device" : "");
        add_kernels("check.opencl-kernels", Api::opencl, "skipped.no-opencl-device");
    }

    void list_cudnn() {
        const Cudnn& cudnn = report_.machine.cudnn;
        std::string_view reason;
        if (!cudnn.library.tried)
            reason = "skipped.quick";
        else if (!cudnn.library.loaded)
            reason = report_.machine.cudnn_copies.empty() ? "skipped.none-installed" : "skipped.cudnn-off-path";
        else if (!any_of(cudnn.trials, [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::passed; }))
            reason = report_.targets.empty() ? "skipped.no-cuda-device" : "skipped.not-reached";
        add("check.cudnn", {"cudnn.*"}, reason);
        if (any_of(cudnn.trials, [](const ConvolutionTrial& trial) { return trial.outcome == Outcome::wrong; }))
            checks_.back().state = CheckState::failed;
    }

    const Report& report_;
    std::vector<Check> checks_;
};

}  // namespace

std::vector<Check> list_checks(const Report& report) {
    return CheckList(report).run();
}

}  // namespace triage
