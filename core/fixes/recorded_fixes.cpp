#include "core/fixes/recorded_fixes.h"

#include "core/base/containers.h"
#include "core/fixes/planner/install.h"
#include "core/fixes/steps.h"
#include "core/knowledge/knowledge.h"
#include "core/model/findings.h"

namespace triage {
namespace {

/// Nothing if a value is missing or reads as an option, or if `spell` gives nothing for it.
template <class Spell>
std::optional<std::string> with_values(std::string_view rest, const Values& values, Spell spell) {
    std::string text;
    for (; contains(rest, "{"); rest = after(rest, "}")) {
        const std::string value = value_of(values, before(after(rest, "{"), "}"));
        if (value.empty() || value.starts_with('-') || spell(value).empty())
            return std::nullopt;
        text += std::string(before(rest, "{")) + spell(value);
    }
    return text.append(rest);
}

/// Nothing if a value is missing.
std::optional<StepRecord> filled_in(StepRecord step, const Values& values) {
    step.words.push_back(step.value);
    for (std::string& word : step.words) {
        const auto text = with_values(replace_all(word, "${", "$\1"), values, [&step](const std::string& value) {
            return step.verb == StepVerb::script ? quote_sh(value) : contains(value, "$") ? "" : value;
        });
        if (!text)
            return std::nullopt;
        word = replace_all(*text, "$\1", "${");
    }
    step.value = step.words.back();
    step.words.pop_back();
    return step;
}

InstallOptions options_of(const StepRecord& step) {
    const auto is = [&step](InstallFlag flag) { return has(step.how, flag); };
    return {.upgrade = is(InstallFlag::upgrade),
            .reinstall = is(InstallFlag::reinstall),
            .repair = is(InstallFlag::repair),
            .no_deps = is(InstallFlag::no_deps),
            .no_isolation = is(InstallFlag::unisolated),
            .no_cache = is(InstallFlag::reinstall) || is(InstallFlag::from_source),
            .from_source = is(InstallFlag::from_source),
            .extra_index = step.value};
}

/// A program of the project's changes the project. Any other is there to be looked at.
Step running(const Strings& command) {
    return command.front() == "git" ? Step(EditProject{.edit = ProjectEdit::run, .command = command}) : Manual{command};
}

Steps plain_steps(const Case& c, const StepRecord& step) {
    const std::string& first = step.words.front();
    const bool expands = contains(join(step.words, " ") + step.value, "${");
    switch (step.verb) {
        case StepVerb::set:
            return {SetVariable{first, step.value, VariableEdit::set, expands}};
        case StepVerb::prepend:
            return {SetVariable{first, step.value, VariableEdit::prepend, expands}};
        case StepVerb::unset:
            return unset_fix(first).steps;
        case StepVerb::arguments:
            return {AddArguments{step.words}};
        case StepVerb::remove:
            return remove_packages(c, step.words);
        case StepVerb::conda:
            return install_with_conda(c, step.words);
        case StepVerb::apt:
            return {apt_install(c, step.words)};
        case StepVerb::winget:
            return {winget_install(first)};
        case StepVerb::python:
            return {run_python(c, step.words)};
        case StepVerb::root:
            return {SystemChange{.command = step.words, .sudo = true, .expands = expands}};
        case StepVerb::script:
            return {SystemChange{.action = SystemAction::script, .script = first}};
        case StepVerb::move:
            return {MoveFile{first, step.value, FileEdit::move, expands}};
        default:
            return {running(step.words)};
    }
}

Fix part_for(const Case& c, const StepRecord& step, Presence presence) {
    if (step.verb == StepVerb::install)
        return install_requirements(c, step.words, options_of(step), presence);
    // An installer that runs under Python hands its last word to pip.
    if (step.verb == StepVerb::python && has(step.words, "install")) {
        if (Fix by_pip = install_requirements(c, {step.words.back()}); by_pip.steps.empty())
            return by_pip;
    }
    if (step.verb != StepVerb::install_project)
        return {{}, plain_steps(c, step)};
    return step.words.front() == "." ? install_requirements(c, step.words, {.no_isolation = true, .editable = true})
                                     : install_requirements(c, {}, {.requirements_file = step.words.front()});
}

/// With all of the record's steps, or none. Where a package is refused, the refusal takes the place of its words.
Fix fix_from(const Case& c, const FixRecord& record, const Finding& finding, Fix fix) {
    Steps steps;
    Presence presence = value_of(finding.values, "reason") == "module" ? Presence::absent : Presence::unknown;
    for (const StepRecord& step : record.steps) {
        const auto filled = filled_in(step, finding.values);
        const Fix part = filled ? part_for(c, *filled, presence) : Fix();
        if (part.steps.empty() && part.action.values.contains("packages"))
            return {part.action};
        if (part.steps.empty() ||
            !all_of(part.steps, [&c](const Step& each) { return suits(each, c.system.platform); }))
            return fix;
        presence = step.verb == StepVerb::remove ? Presence::absent : presence;
        append(steps, part.steps);
    }
    fix.steps = std::move(steps);
    return fix;
}

}  // namespace

std::vector<Fix> recorded_fixes(const Case& c, const Finding& finding) {
    const std::string kind = kind_of(finding);
    const FaultRecord& fault = *fault_record(kind);
    std::vector<Fix> fixes;
    if (const FixRecord* fix = fix_that_holds(fault.fix, finding.values))
        fixes.push_back(fix_from(c, *fix, finding, {{kind + ".fix"}, {}, {kind + ".side-effect"}}));
    if (const FixRecord* fix = fix_that_holds(fault.other_fix, finding.values))
        fixes.push_back(fix_from(c, *fix, finding, {{kind + ".other-fix"}}));
    return fixes;
}

Fix recorded_verification(const Case& c, const Finding& finding) {
    const Fix words{{kind_of(finding) + ".verify"}};
    const FixRecord* way = fix_that_holds(fault_record(kind_of(finding))->verify, finding.values);
    return way != nullptr ? fix_from(c, *way, finding, words) : words;
}

}  // namespace triage
