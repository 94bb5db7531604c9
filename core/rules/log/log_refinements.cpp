#include "core/rules/log/log_refinements.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/gpus.h"
#include "core/knowledge/libraries.h"
#include "core/rules/advice/advice.h"
#include "core/rules/gpu_code/image_choice.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

struct Case {
    Finding& finding;
    const LogContext& log;
    Target target;

    std::string value(const char* name) const { return value_of(finding.values, name); }
    void suspect(std::string_view kind) const {
        set_kind(finding, kind);
        finding.confidence = Confidence::suspected;
    }
    void add_package_fix() const {
        if (const Package package = log.package(); !package.name.empty())
            advise_on_package(finding, package, target);
    }
};

void no_kernel_image(const Case& c) {
    const Architecture* gpu = architecture(c.target.sm);
    const std::vector<Image> images = c.log.images();
    const Version cuda = c.log.program_cuda();
    add_values(c.finding, {{"toolkit", cuda.text()},
                           {"library", c.log.package().name == "torch" && !c.log.says("extension") ? "PyTorch" : ""}});
    if (gpu == nullptr) {
        c.finding.remarks.push_back({"remark.name-the-gpu"});
        return;
    }
    const bool framework_has_code = choose_image(images, {.sm = c.target.sm}).loads();
    if (!framework_has_code) {
        explain_missing_image(c.finding, images, c.target);
        add_values(c.finding, {{"images", image_names(images)}});
    } else {
        c.finding.values.erase("library");
        c.finding.remarks.push_back({"remark.blame-extension"});
    }
    if (cuda && !gpu->built_by(cuda)) {
        const bool too_new = cuda < gpu->first_toolkit;
        c.finding.evidence.push_back({{too_new ? "evidence.toolkit-stops" : "evidence.toolkit-dropped",
                                       {{"newest", sm_name(newest_architecture_of(cuda))}}}});
    }
    c.finding.fixes.push_back(rebuild_fix(c.target));
    if (!framework_has_code && !c.log.says("extension"))
        c.add_package_fix();
}

void ptx_too_new(const Case& c) {
    const Version ptx(c.value("ptx"));
    const Version release = ptx ? cuda_of_ptx(ptx.first() % 100 * 10 + ptx.second() % 10) : c.log.toolkit();
    if (const int newest = ptx_of_cuda(Version(c.target.cuda)); newest != 0)
        add_values(c.finding, {{"driver_ptx", capability_text(newest)}});
    advise_on_old_driver(c.finding, c.target,
                         release > Version(c.target.cuda) ? driver_of_cuda(release, c.target.platform) : Version());
    c.finding.fixes.push_back(c.target.sm != 0 ? rebuild_fix(c.target) : other_release_fix(c.target, ""));
}

void driver_too_old(const Case& c) {
    const Version cuda = c.value("cuda").empty() ? c.log.program_cuda() : Version(c.value("cuda"));
    const Version needed = oldest_driver_for_runtime(cuda, c.target.platform);
    const Version driver(c.target.driver);
    // Error 35 is also what the runtime says when there is no driver library at all.
    const bool ambiguous = c.value("reason") == "35";
    const bool driver_suffices = driver && needed && driver >= needed;
    if (ambiguous && (c.log.says("no-driver-version") ||
                      (driver_suffices && (c.log.says("build-cuda") || c.log.says("container"))))) {
        c.suspect(c.log.says("container") ? "cuda.no-driver/container" : "cuda.no-driver/library");
        c.finding.remarks.push_back({"remark.35-misleads"});
        return;
    }
    set_kind(c.finding, "cuda.driver-too-old");
    if (ambiguous && !(driver && needed && !driver_suffices)) {
        c.finding.confidence = Confidence::suspected;
        c.finding.remarks.push_back({"remark.35-or-no-driver"});
    }
    add_values(c.finding, {{"cuda", driver_suffices ? "" : cuda.text()}});
    advise_on_old_driver(c.finding, c.target, driver_suffices ? Version() : needed);
    c.finding.fixes.push_back(other_release_fix(c.target, ""));
    if (!c.target.cuda.empty())
        c.add_package_fix();
}

void no_device(const Case& c) {
    const std::string visible = c.log.value("visible-devices");
    if (!c.value("reason").empty())
        return;
    c.finding.confidence = Confidence::suspected;
    if (c.log.says("visible-devices") && visible != "0") {
        set_kind(c.finding, "cuda.no-device/hidden");
        add_values(c.finding, {{"variable", "CUDA_VISIBLE_DEVICES"}, {"setting", "CUDA_VISIBLE_DEVICES=" + visible}});
        c.finding.fixes.push_back(
            {{"fix.unset"}, unset_variable(c.target.platform, "CUDA_VISIBLE_DEVICES"), {"side-effect.scheduler"}});
    } else {
        c.finding.remarks.push_back({"remark.no-device-causes"});
    }
}

void no_driver(const Case& c) {
    if (c.value("reason") != "stub" && c.value("reason") != "container" &&
        (c.log.says("wsl") || c.log.says("container")))
        c.suspect(c.log.says("wsl") ? "cuda.no-driver/wsl" : "cuda.no-driver/container");
}

void unknown_architecture(const Case& c) {
    Target target = c.target;
    if (const int sm = parse_capability(before(c.value("architecture"), "+")); sm != 0 && sm != target.sm)
        target = {.sm = sm, .driver = target.driver, .cuda = target.cuda};
    const Finding judged = unknown_to_compiler(c.value("reason") == "nvrtc" ? c.log.program_cuda() : c.log.toolkit(),
                                               target, Severity::error);
    if (c.value("reason") == "nvrtc")
        c.add_package_fix();
    set_kind(c.finding, kind_of(judged));
    for (const auto& [name, value] : judged.values)
        c.finding.values[name] = value;
}

void missing_library(const Case& c) {
    if (is_driver_library(c.value("library"))) {
        set_kind(c.finding, "cuda.no-driver/library");
        no_driver(c);
    } else if (c.value("reason").empty()) {
        advise_on_missing_library(c.finding, c.value("library"), c.log.says("python-error"));
    }
}

/// The name of the runtime library of a release, which is the same for all of CUDA 11.
std::string runtime_name(const Version& release, Platform platform) {
    if (release.first() < 11)
        return {};
    const std::string major = std::to_string(release.first());
    if (platform == Platform::windows)
        return "cudart64_" + major + (release.first() == 11 ? "0.dll" : ".dll");
    return "libcudart.so." + major + (release.first() == 11 ? ".0" : "");
}

void missing_symbol(const Case& c) {
    const std::string symbol = c.value("symbol");
    const Version introduced = release_of_symbol(symbol);
    const auto belongs_to = [&symbol](const char* library) { return symbol_affinity(symbol, library) > 0; };
    add_values(c.finding, {{"introduced", introduced.text()}});
    if (introduced)
        c.finding.evidence.push_back({{"evidence.introduced"}});
    const bool in_cudnn = library_family(c.value("library")) == LibraryFamily::cudnn || belongs_to("libcudnn.so");
    if (in_cudnn && (library_family(c.value("importer")) == LibraryFamily::cudnn || symbol.empty())) {
        set_kind(c.finding, "cudnn.version-mismatch/symbol");
    } else if (belongs_to("libc10.so") || belongs_to("libtorch.so") || belongs_to("libtensorflow_framework.so")) {
        set_kind(c.finding, "loader.symbol-missing/abi");
    } else if (belongs_to("libcuda.so") || is_driver_library(c.value("library"))) {
        set_kind(c.finding, "loader.symbol-missing/driver");
        advise_on_old_driver(c.finding, c.target, driver_of_cuda(introduced, c.target.platform));
    } else if (belongs_to("libcudart.so") && introduced) {
        // Windows often names the importer here, not the DLL that lacks the function.
        if (!is_cuda_runtime(c.value("library")))
            c.finding.values.erase("library");
        add_values(c.finding, {{"library", runtime_name(introduced, c.target.platform)}});
        if (c.log.toolkit() >= introduced)
            add_values(c.finding, {{"toolkit", c.log.toolkit().text()}});
        c.suspect("loader.symbol-missing/stale-runtime");
        c.finding.remarks.push_back({"remark.not-the-linker"});
    }
}

void missing_version(const Case& c) {
    if (c.value("version").starts_with("GLIBC_"))
        set_kind(c.finding, "loader.version-missing/glibc");
}

void shared_memory(const Case& c) {
    const std::int64_t needed = parse_integer(c.value("needed_bytes")).value_or(0);
    const std::int64_t limit = parse_integer(c.value("limit_bytes")).value_or(0);
    // NVIDIA's OpenCL compiler ends in ptxas too, and complains in CUDA's words.
    if (c.log.says("opencl") && c.value("reason") == "static")
        set_kind(c.finding, "opencl.local-memory-exceeded");
    if (c.finding.id == "opencl.local-memory-exceeded")
        c.finding.remarks.push_back({"remark.one-kernel-fails-all"});
    if (needed > limit && needed / 4 <= limit)
        c.finding.remarks.push_back({"remark.quarter-fits", {{"quarter_bytes", std::to_string(needed / 4)}}});
}

void cudnn_refusal(const Case& c) {
    add_values(c.finding, {{"cudnn", c.log.value("cudnn-version")}});
    if (c.log.says("fused-convolution")) {
        c.suspect("cudnn.not-supported/activation");
        add_values(c.finding, {{"activation", lower(c.log.value("activation"))}});
    } else if (c.log.says("batch-norm")) {
        c.suspect("cudnn.not-supported/batch-norm");
    }
    c.finding.remarks.push_back({"remark.install-healthy"});
}

/// cuDNN and cuBLAS report a full GPU, or one that is newer than they are, as a failure of their own.
void library_failure(const Case& c) {
    const Architecture* gpu = architecture(c.target.sm);
    const Version cuda = c.log.program_cuda();
    if (gpu != nullptr && cuda && cuda.first() < gpu->first_toolkit.first())
        no_kernel_image(c);
    c.finding.confidence = Confidence::suspected;
}

void cpu_only(const Case& c) {
    c.add_package_fix();
}

/// What the log shows will fail once the first cause is mended.
void warn_of_next_failure(const Case& c) {
    const Version toolkit = c.log.toolkit();
    for (const std::string& word : words(c.log.value("build-architectures"), " ;,")) {
        const Architecture* gpu = architecture(parse_capability(before(before(word, "-"), "+")));
        if (gpu != nullptr && toolkit && toolkit < gpu->first_toolkit &&
            c.finding.id != "cuda.arch-unknown-to-compiler") {
            c.finding.remarks.push_back({"remark.architecture-next",
                                         {{"wanted", std::to_string(gpu->sm)},
                                          {"first", gpu->first_toolkit.text()},
                                          {"installed", toolkit.text()}}});
            return;
        }
    }
}

}  // namespace

void refine(Finding& finding, const LogContext& context) {
    static const std::map<std::string, void (*)(const Case&)> by_kind{
        {"cuda.no-kernel-image", no_kernel_image},
        {"cuda.ptx-too-new", ptx_too_new},
        {"cuda.driver-too-old", driver_too_old},
        {"cuda.no-device", no_device},
        {"cuda.no-driver", no_driver},
        {"cuda.arch-unknown-to-compiler", unknown_architecture},
        {"cuda.shared-memory-exceeded", shared_memory},
        {"cuda.out-of-memory/hidden", library_failure},
        {"cudnn.failed", library_failure},
        {"cudnn.not-supported", cudnn_refusal},
        {"opencl.local-memory-exceeded", shared_memory},
        {"loader.library-missing", missing_library},
        {"loader.symbol-missing", missing_symbol},
        {"loader.version-missing", missing_version},
        {"python.cpu-only-build", cpu_only}};
    const Case c{finding, context, context.target()};
    if (const auto refinement = value_of(by_kind, by_kind.contains(kind_of(finding)) ? kind_of(finding) : finding.id))
        refinement(c);
    warn_of_next_failure(c);
}

}  // namespace triage
