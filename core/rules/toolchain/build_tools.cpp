#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/steps.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

Fix point_at(const Toolkit& toolkit, const std::string& variable) {
    return {.action = {"fix.point-at-toolkit", {{"subject", toolkit.path}, {"variable", variable}}},
            .steps = {SetVariable{variable, toolkit.path}},
            .side_effect = {"side-effect.variable"}};
}

Finding home_leads_nowhere(const Case& c) {
    const Machine& machine = c.facts.machine;
    const std::string& variable = machine.build_tools.home_variable;
    Finding finding = make_finding("toolchain.toolkit-missing/home", Severity::warning, Confidence::measured,
                                   {{"variable", variable}, {"path", value_of(machine.environment, variable)}});
    if (const Toolkit* real = find_first(machine.toolkits, [](const Toolkit& each) { return !each.nvcc.empty(); }))
        finding.fixes.push_back(point_at(*real, variable));
    finding.fixes.push_back(unset_fix(variable));
    return finding;
}

/// PyTorch's extension builder refuses another major release, and only warns of another minor one.
Finding toolkit_is_not_torchs(const Machine& machine) {
    const BuildTools& tools = machine.build_tools;
    Finding finding = make_finding("toolchain.toolkit-missing/torch", Severity::warning, Confidence::derived,
                                   {{"toolkit", tools.release},
                                    {"path", tools.nvcc},
                                    {"cuda", tools.torch_cuda},
                                    {"package_version", tools.torch}});
    const Toolkit* fitting = find_first(machine.toolkits, [&tools](const Toolkit& each) {
        return !each.nvcc.empty() && Version(each.version).first() == Version(tools.torch_cuda).first();
    });
    if (fitting != nullptr)
        finding.fixes.push_back(point_at(*fitting, "CUDA_HOME"));
    return finding;
}

/// PyTorch reads CC and CXX, CMake reads CUDAHOSTCXX, and nvcc itself NVCC_CCBIN.
void advise_on_installed_gcc(const BuildTools& tools, Finding& finding) {
    const auto release_of = [](std::string_view path) { return to_int(after(paths::name(path), "g++-")); };
    std::string best;
    for (const std::string& compiler : tools.other_compilers) {
        if (release_of(compiler) > release_of(best) &&
            release_of(compiler) <= to_int(value_of(finding.values, "newest")))
            best = compiler;
    }
    if (best.empty())
        return;
    Fix& fix = finding.fixes.emplace_back(
        Fix{.action = {"fix.build-with", {{"subject", best}}}, .side_effect = {"side-effect.variable"}});
    fix.steps.emplace_back(SetVariable{"CC", replace_all(best, "/g++-", "/gcc-")});
    for (const char* variable : {"CXX", "CUDAHOSTCXX", "NVCC_CCBIN"})
        fix.steps.emplace_back(SetVariable{variable, best});
}

Finding does_not_compile(const Case& c, const Symptom& symptom, FindingKind kind) {
    const BuildTools& tools = c.facts.machine.build_tools;
    Finding finding = finding_from(c, symptom, kind);
    finding.severity = Severity::warning;
    add_values(finding, {{"path", tools.nvcc}});
    Strings lines = words(tools.compile.log, "\r\n");
    std::stable_partition(lines.begin(), lines.end(), [](const std::string& line) { return contains(line, "error"); });
    finding.evidence.push_back({{"evidence.printed", {{"output", shortlist(lines, 1)}}}});
    if (kind == "toolchain.host-compiler/gcc")
        advise_on_installed_gcc(tools, finding);
    else if (kind == "toolchain.host-compiler" && !tools.assembler.empty())
        finding.fixes.push_back(
            {.action = {"fix.prepend-folder", {{"subject", paths::parent(tools.assembler)}, {"variable", "PATH"}}},
             .steps = {SetVariable{"PATH", paths::parent(tools.assembler), VariableEdit::prepend}},
             .side_effect = {"side-effect.variable"}});
    return finding;
}

}  // namespace

Ruling build_tools(const Case& c) {
    Ruling ruling;
    const BuildTools& tools = c.facts.machine.build_tools;
    if (!tools.home_variable.empty())
        ruling.add(home_leads_nowhere(c));
    if (!tools.torch_cuda.empty() && !tools.release.empty() &&
        Version(tools.torch_cuda).first() != Version(tools.release).first())
        ruling.add(toolkit_is_not_torchs(c.facts.machine));
    const char* untried = tools.compile.outcome == Outcome::passed ? "" : "skipped.not-compiled";
    for (const auto& [symptom, stated] : c.symptoms_of<Stated>()) {
        if (symptom.seen.source != Source::probe || !stated.kind.id().starts_with("toolchain."))
            continue;
        // Outside a developer prompt no Windows machine has cl.exe on its path.
        if (stated.kind == "toolchain.host-compiler/cl")
            untried = "skipped.no-developer-prompt";
        else
            ruling.add(does_not_compile(c, symptom, stated.kind), &symptom);
    }
    if (!tools.nvcc.empty() || ruling.found_fault())
        ruling.report(CheckKey::build_tools, ruling.found_fault(), untried);
    return ruling;
}

}  // namespace triage
