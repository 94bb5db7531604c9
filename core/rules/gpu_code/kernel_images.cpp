#include <algorithm>

#include "core/base/containers.h"
#include "core/base/unicode.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"
#include "core/rules/advice/advice.h"
#include "core/rules/gpu_code/verdicts.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

class ImageRule {
public:
    ImageRule(const Report& report, const Target& target)
        : report_(report), target_(target), jit_(JitSetting::from(report.machine.environment)), index_(report) {}

    Findings run() {
        std::vector<const GpuLibrary*> libraries;
        for (const GpuLibrary& library : report_.gpu_libraries)
            libraries.push_back(&library);
        // A program's own code is the cause to lead with; NVIDIA's libraries come with it.
        std::stable_partition(libraries.begin(), libraries.end(),
                              [](const GpuLibrary* library) { return !is_cuda_library(library->name); });
        for (const GpuLibrary* library : libraries) {
            const Judgement judgement = judge_library(*library, target_, jit_);
            if (auto finding = finding_for(*library, judgement))
                place(std::move(*finding), *library);
            if (judgement.driver_disagrees)
                place(start("cuda.trial-disagrees", Severity::info, *library, judgement), *library);
        }
        return std::move(findings_);
    }

private:
    Finding start(std::string_view kind, Severity severity, const GpuLibrary& library,
                  const Judgement& judgement) const {
        Finding finding = make_finding(kind, severity, judgement.measured ? Confidence::measured : Confidence::derived,
                                       target_values(target_));
        add_values(finding, {{"library", library.name},
                             {"path", library.path},
                             {"images", image_names(judgement.images)},
                             {"toolkit", library.code.toolkit}});
        if (!judgement.images.empty())
            finding.evidence.push_back({{"evidence.images"}, 0, library.name});
        if (judgement.measured && !judgement.failing.empty())
            finding.evidence.push_back(
                {.message = {"evidence.driver-refused", {{"code", error_text("cuda", judgement.refusal.code)}}},
                 .device = target_.name});
        return finding;
    }

    std::optional<Finding> finding_for(const GpuLibrary& library, const Judgement& judgement) const {
        if (judgement.result == Result::jit && !library.optional)
            return start("cuda.jit-compile", Severity::info, library, judgement);
        if (judgement.doubt == "tegra") {
            Finding finding = start("cuda.no-kernel-image/tegra", library.optional ? Severity::info : Severity::warning,
                                    library, judgement);
            finding.confidence = Confidence::suspected;
            finding.fixes = {rebuild_fix(target_)};
            return finding;
        }
        if (judgement.result == Result::unknown && judgement.doubt != "unreadable")
            return start("cuda.code-not-judged/" + judgement.doubt, Severity::info, library, judgement);
        if (judgement.result < Result::partial)
            return std::nullopt;

        Finding finding =
            start("cuda.no-kernel-image", judgement.result == Result::partial ? Severity::warning : Severity::error,
                  library, judgement);
        explain_refusal(finding, library, judgement);
        if (judgement.result == Result::partial)
            name_failing_kernels(finding, library, judgement);
        const Package* package =
            find_first(report_.packages, [&](const Package& candidate) { return candidate.name == library.package; });
        if (package != nullptr && judgement.refusal.code == load_code::no_binary && !jit_.forced &&
            !package->name.starts_with("nvidia-"))
            advise_on_package(finding, *package, target_);
        if ((library.optional || is_picked_by_gpu(library)) && !is_only_gpu_code_of_package(library)) {
            finding.severity = Severity::info;
            finding.remarks.push_back({"remark.optional-code"});
        }
        return finding;
    }

    static bool is_picked_by_gpu(const GpuLibrary& library) {
        const bool package_picks = kernel_choice("", library.package) != KernelChoice::every_module;
        return package_picks || (!library.package.empty() && all_of(library.code.groups, [](const ModuleGroup& group) {
                   return group.empty || group.is_special();
               }));
    }

    /// Python code loads many GPU libraries by name. One that has no working sibling is the package's only way to the
    /// GPU.
    bool is_only_gpu_code_of_package(const GpuLibrary& library) const {
        return kernel_choice(library.name) != KernelChoice::feature &&
               !any_of(report_.gpu_libraries, [&](const GpuLibrary& other) {
                   const Result result =
                       other.package == library.package ? judge_library(other, target_, jit_).result : Result::none;
                   return result == Result::native || result == Result::jit;
               });
    }

    void explain_refusal(Finding& finding, const GpuLibrary& library, const Judgement& judgement) const {
        const Choice& refusal = judgement.refusal;
        const Fix new_code =
            is_cuda_library(library.name) ? other_release_fix(target_, library.name) : rebuild_fix(target_);
        const bool forced_is_to_blame = jit_.forced && judge_library(library, target_, {}).result < judgement.result;
        if (refusal.code == load_code::jit_disabled || (forced_is_to_blame && refusal.code == load_code::no_binary)) {
            const std::string stem = refusal.code == load_code::jit_disabled ? "CUDA_DISABLE_" : "CUDA_FORCE_";
            const std::string variable =
                stem + (report_.machine.environment.contains(stem + "PTX_JIT") ? "PTX_JIT" : "JIT");
            set_kind(finding, refusal.code == load_code::jit_disabled ? "cuda.no-kernel-image/jit-disabled"
                                                                      : "cuda.no-kernel-image/jit-forced");
            add_values(finding, {{"variable", variable}});
            finding.fixes = {{{"fix.unset"}, unset_variable(target_.platform, variable)}};
        } else if (refusal.code == load_code::ptx_too_new && refusal.image != nullptr) {
            const Version release = cuda_of_ptx(refusal.image->ptx_version);
            const int newest = ptx_of_cuda(Version(target_.cuda));
            set_kind(finding, "cuda.ptx-too-new");
            add_values(finding, {{"ptx", capability_text(refusal.image->ptx_version)},
                                 {"driver_ptx", newest != 0 ? capability_text(newest) : ""}});
            advise_on_old_driver(finding, target_, driver_of_cuda(release, target_.platform));
            finding.fixes.push_back(new_code);
        } else if (refusal.code == load_code::invalid_image && refusal.image != nullptr && refusal.image->zstd) {
            set_kind(finding, "cuda.driver-too-old/zstd");
            advise_on_old_driver(finding, target_, driver_of_cuda({12, 4}, target_.platform));
            finding.fixes.push_back({{"fix.no-zstd"}, {{Shell::any, "--compress-mode=none"}}});
        } else {
            std::vector<Image> images;
            for (const std::size_t index : judgement.failing)
                append(images, library.code.groups[index].images);
            explain_missing_image(finding, images, target_);
            finding.fixes = {new_code};
        }
    }

    static void name_failing_kernels(Finding& finding, const GpuLibrary& library, const Judgement& judgement) {
        Strings kernels;
        for (const std::size_t index : judgement.failing)
            append(kernels, library.code.groups[index].kernels);
        if (finding.id != "cuda.no-kernel-image")
            finding.remarks.push_back({kind_of(finding) + ".cause"});
        set_kind(finding, "cuda.no-kernel-image/partial");
        // Template arguments can make a name longer than a title.
        constexpr std::size_t longest_in_title = 80;
        Strings titled = kernels;
        if (!titled.empty() && titled.front().size() > longest_in_title)
            titled.front() = std::string(utf8_prefix(before(titled.front(), "<"), longest_in_title)) + "…";
        add_values(finding, {{"failing", std::to_string(judgement.failing_modules)},
                             {"modules", std::to_string(judgement.modules)},
                             {"kernels", shortlist(kernels, 20)},
                             {"first_kernels", shortlist(titled, 1)}});
        if (!kernels.empty())
            finding.evidence.push_back({{"evidence.kernels"}, 0, library.name});
    }

    bool go_together(const GpuLibrary& leader, const GpuLibrary& follower) const {
        if (!follower.package.empty() && (follower.package == leader.package || is_cuda_library(follower.name)))
            return true;
        return any_of(report_.files, [&](const FileReport& file) {
            const std::vector<const GpuLibrary*> loaded = index_.loaded_by(file);
            return has(loaded, &leader) && has(loaded, &follower);
        });
    }

    void place(Finding finding, const GpuLibrary& library) {
        for (std::size_t i = 0; i < findings_.size(); ++i) {
            if (findings_[i].id == finding.id && findings_[i].severity == finding.severity &&
                ((library.optional && subjects_[i]->optional && finding.severity == Severity::info) ||
                 go_together(*subjects_[i], library))) {
                findings_[i].consequences.push_back(std::move(finding));
                return;
            }
        }
        findings_.push_back(std::move(finding));
        subjects_.push_back(&library);
    }

    const Report& report_;
    const Target& target_;
    JitSetting jit_;
    GpuLibraryIndex index_;
    Findings findings_;
    std::vector<const GpuLibrary*> subjects_;
};

}  // namespace

void explain_missing_image(Finding& finding, const std::vector<Image>& images, const Target& target) {
    const auto all = [&images](auto predicate) { return !images.empty() && all_of(images, predicate); };
    if (all([](const Image& image) { return image.kind == ImageKind::lto; }))
        set_kind(finding, "cuda.no-kernel-image/lto-only");
    else if (all([&target](const Image& image) { return image.sm > target.sm; }))
        set_kind(finding, "cuda.no-kernel-image/gpu-too-old");
    else if (all([&target](const Image& image) { return image.sm < target.sm; }))
        set_kind(finding, "cuda.no-kernel-image/gpu-too-new");
    else
        set_kind(finding, "cuda.no-kernel-image");

    const Version toolkit(value_of(finding.values, "toolkit"));
    const Version driver_cuda(target.cuda);
    if (driver_cuda && toolkit.first() == driver_cuda.first() && toolkit.first() >= 11 &&
        toolkit.release() > driver_cuda) {
        finding.remarks.push_back({"remark.toolkit-allowed"});
        finding.remarks.push_back({"remark.needs-real-code"});
    }
}

Findings kernel_images(const Report& report) {
    Findings findings;
    for (const Target& target : report.targets)
        append(findings, ImageRule(report, target).run());
    return findings;
}

}  // namespace triage
