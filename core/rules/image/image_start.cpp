#include "core/base/containers.h"
#include "core/fixes/release_fixes.h"
#include "core/knowledge/container_toolkit.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/image/dockerfile.h"
#include "core/rules/image/forward_compatibility.h"
#include "core/rules/image/start_conditions.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

/// Only for an image that NVIDIA's own variables show to be built on one of theirs.
std::optional<Fix> older_base(const ContainerImage& image, const Target& target) {
    const Values& variables = image.variables;
    const Architecture* gpu = architecture(target.sm());
    std::optional<Fix> fix;
    for (const BaseImage& base :
         variables.contains("NV_CUDA_CUDART_VERSION") ? base_images() : std::vector<BaseImage>()) {
        if (base.cuda.release() > host_cuda(image, target) || !has(base.systems, image.system) ||
            (gpu != nullptr && !gpu->built_by(base.cuda)))
            continue;
        std::string flavour = variables.contains("NV_CUDA_LIB_VERSION") ? "runtime" : "base";
        flavour = variables.contains("NV_CUDA_CUDART_DEV_VERSION") ? "devel" : flavour;
        const std::string cudnn = variables.contains("NV_CUDNN_VERSION") && flavour != "base" ? base.cudnn + "-" : "";
        fix = {.action = {"fix.older-base", {{"release", base.cuda.release().text()}}},
               .steps = {EditProject{
                   .edit = ProjectEdit::base_image,
                   .text = "nvidia/cuda:" + base.cuda.text() + "-" + cudnn + flavour + "-" + image.system}},
               .side_effect = {"side-effect.older-base"}};
    }
    return fix;
}

/// Within a major release a newer runtime works on an older driver, unless it has PTX to compile.
bool would_run_unchecked(const Facts& facts, std::size_t target) {
    return !facts.gpu_libraries.empty() && all_of(facts.gpu_libraries, [target](const GpuLibrary& library) {
        return library.optional || target >= library.verdicts.size() ||
               library.verdicts[target].result <= Result::native;
    });
}

/// From CUDA 11 on, a runtime starts on any driver of its major release.
bool needs_newer_major(const ContainerImage& image, const Target& target, const Version& cuda) {
    return cuda && (cuda.first() < 11 || (host_cuda(image, target).first() != cuda.first() &&
                                          compat_use(image.compat, target) != CompatUse::works));
}

void advise_on_condition(const Case& c, std::size_t index, const std::string& expression, Finding& finding) {
    const ContainerImage& image = c.facts.image;
    const Target& target = c.facts.targets[index];
    const Version cuda(after(expression, "cuda>="));
    const Version needed = cuda ? driver_of_cuda(cuda, Platform::gnu_linux) : Version(after(expression, "driver>="));
    add_values(finding, {{"cuda", cuda.text()}});
    advise_on_old_driver(finding, target, needed);
    if (const auto base = cuda ? older_base(image, target) : std::nullopt)
        finding.fixes.push_back(*base);
    const CompatUse compat = compat_use(image.compat, target);
    if (!cuda || needs_newer_major(image, target, cuda))
        return;
    Fix waiver = variable_at_start("fix.waive-condition", image, "NVIDIA_DISABLE_REQUIRE", "1");
    if (compat > CompatUse::works) {
        waiver = {{"fix.waive-condition-and-compat"}, {SetVariable{"NVIDIA_DISABLE_REQUIRE", "1"}}};
        append(waiver.steps, removal_of(image.compat.parts));
    }
    finding.fixes.insert(would_run_unchecked(c.facts, index) ? finding.fixes.begin() : finding.fixes.end(), waiver);
}

void judge_condition(const Case& c, std::size_t index, const std::string& variable, const std::string& expression,
                     Ruling& ruling) {
    const Target& target = c.facts.targets[index];
    const Strings brands = brands_of(target.name, target.sm());
    const HostTraits host{host_cuda(c.facts.image, target), driver_of(target), {target.sm() / 10, target.sm() % 10}};
    const auto holds_for = [&expression](HostTraits traits, const Strings& candidates) {
        return any_of(candidates, [&](const std::string& brand) {
            traits.brand = brand;
            return evaluate_condition(expression, traits) == Truth::holds;
        });
    };
    if (holds_for(host, brands.empty() ? Strings{"geforce"} : brands))
        return;
    const bool depends_on_brand = brands.empty() && holds_for(host, {"tesla", "nvidia"});
    const bool is_malformed = evaluate_condition(expression, host) == Truth::malformed;
    const bool needs_driver =
        !is_malformed && holds_for({{99, 0}, {9999, 0}, host.arch}, brands.empty() ? Strings{"geforce"} : brands);
    const Version cuda(after(expression, "cuda>="));
    const bool runtime_fails = needs_driver && !depends_on_brand && needs_newer_major(c.facts.image, target, cuda);
    const bool fails_on_any_host = runtime_fails || market_of(target.name, target.sm()) == Market::embedded;
    Finding finding = make_finding("cuda.driver-too-old/image", fails_on_any_host ? Severity::error : Severity::warning,
                                   depends_on_brand ? Confidence::suspected : Confidence::derived,
                                   {{"variable", variable},
                                    {"condition", shortlist(words(expression), 1)},
                                    {"driver_cuda", host.cuda.text()},
                                    {"unserved_cuda", runtime_fails ? cuda.text() : ""},
                                    {"step", value_of(c.facts.image.set_by, variable)}});
    add_values(finding, target_values(target));
    finding.evidence.push_back({{"evidence.image-variable"}});
    if (depends_on_brand)
        finding.remarks.push_back({"remark.depends-on-brand"});
    if (needs_driver) {
        advise_on_condition(c, index, expression, finding);
    } else if (is_malformed) {
        set_kind(finding, "image.condition-unmet/malformed");
        finding.fixes = {variable_at_start("fix.skip-condition", c.facts.image, "NVIDIA_DISABLE_REQUIRE", "1")};
    } else {
        set_kind(finding, "image.condition-unmet");
    }
    ruling.add(std::move(finding));
}

void judge_cpu(const ContainerImage& image, const Target& target, Ruling& ruling) {
    const bool is_known = target.cpu != Cpu::unknown;
    const std::string cpu = oci_name(is_known ? target.cpu : Cpu::x86_64);
    if (image.cpu == cpu || image.cpu.empty() || (image.cpu == "386" && cpu == "amd64"))
        return;
    Finding finding =
        make_finding("loader.wrong-architecture/image", Severity::error,
                     is_known ? Confidence::derived : Confidence::suspected, {{"machine", image.cpu}, {"cpu", cpu}});
    if (!is_known)
        finding.remarks.push_back({"remark.cpu-assumed"});
    finding.fixes = {{{"fix.build-for-cpu"}, {Manual{{"docker", "build", "--platform", "linux/" + cpu, "."}}}}};
    if (!any_of(ruling.claims, [&](const Claim& other) { return other.finding.values == finding.values; }))
        ruling.add(std::move(finding));
}

Finding missing_program(const ContainerImage& image) {
    Finding finding = make_finding(
        "image.program-missing", image.has_entry_point ? Severity::error : Severity::warning, Confidence::derived,
        {{"program", image.missing_program}, {"interpreter", std::string(trim(image.missing_interpreter))}});
    if (image.missing_interpreter.empty())
        return finding;
    set_kind(finding, "image.program-missing/interpreter");
    finding.values["path"] = image.root + image.missing_program;
    if (image.missing_interpreter.ends_with('\r')) {
        set_kind(finding, "image.program-missing/line-ends");
        finding.fixes = {
            {{"fix.unix-line-ends"}, {SystemChange{.command = {"sed", "-i", "s/\\r$//", image.missing_program}}}}};
    }
    return finding;
}

}  // namespace

Ruling image_start(const Case& c) {
    const ContainerImage& image = c.facts.image;
    Ruling ruling;
    if (!image)
        return ruling;
    for (const Target& target : c.facts.targets)
        judge_cpu(image, target, ruling);
    if (c.facts.targets.empty() && c.facts.requested.cpu != Cpu::unknown)
        judge_cpu(image, {.cpu = c.facts.requested.cpu}, ruling);
    const Values conditions = start_conditions(image);
    bool knows_drivers = !c.facts.targets.empty();
    for (std::size_t i = 0; i < c.facts.targets.size(); ++i) {
        const bool knows_driver = static_cast<bool>(host_cuda(image, c.facts.targets[i]));
        knows_drivers = knows_drivers && knows_driver;
        for (const auto& [variable, expression] : knows_driver ? conditions : Values())
            judge_condition(c, i, variable, expression, ruling);
    }
    if (!image.missing_program.empty())
        ruling.add(missing_program(image));
    ruling.report(CheckKey::image_start, ruling.found_fault(),
                  knows_drivers || conditions.empty() ? "" : "skipped.no-driver-given");
    if (image.choices.size() > 1) {
        Strings others = image.choices;
        std::erase(others, image.chosen);
        ruling.add(make_finding("image.chosen", Severity::info, Confidence::derived,
                                {{"name", image.chosen}, {"others", shortlist(others, 8)}}));
    }
    return ruling;
}

}  // namespace triage
