#include "core/fixes/recorded_fixes.h"

#include "core/base/containers.h"
#include "core/fixes/planner/package_advice.h"
#include "core/knowledge/knowledge.h"
#include "core/knowledge/known_packages.h"
#include "core/rules/advice/advice.h"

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

std::vector<Command> assignment(Platform platform, const StepRecord& step) {
    const std::string& name = step.words.front();
    const bool prepends = step.verb == StepVerb::prepend;
    if (!contains(step.value, "${"))
        return set_variable(platform, name, step.value, prepends);
    if (platform == Platform::windows)
        return {{Shell::cmd, "set \"" + name + "=" + replace_all(replace_all(step.value, "${", "%"), "}", "%") + "\""},
                {Shell::powershell, "$env:" + name + " = \"" + replace_all(step.value, "${", "${env:") + "\""}};
    return {{Shell::sh, "export " + name + "=\"" + step.value + (prepends ? ":$" + name : "") + "\""}};
}

std::vector<Command> installation(const Case& c, const Installer& installer, const StepRecord& step) {
    const Requirement first = parse_requirement(step.words.front());
    if (step.how.empty() && family_of(first.name) != nullptr &&
        (is_known_package(first.name) || family_of(first.name)->name == first.name))
        return planned_for_log(c, first).commands;
    Strings arguments;
    for (const InstallFlag flag : step.how)
        append(arguments, words(std::array{"--upgrade", "--force-reinstall --no-cache-dir", "--no-deps",
                                           "--no-build-isolation", "--no-binary=:all:"}
                                    .at(static_cast<std::size_t>(flag))));
    append(arguments, step.words);
    return installer.install_by_pip(arguments);
}

std::vector<Command> commands_of(const Case& c, const StepRecord& step) {
    const Platform platform = c.system.platform;
    const Installer installer(c, "");
    const auto after_words = [&](Strings first) {
        append(first, step.words);
        return command_line(platform, first);
    };
    switch (step.verb) {
        case StepVerb::set:
        case StepVerb::prepend:
            return assignment(platform, step);
        case StepVerb::unset:
            return unset_variable(platform, step.words.front());
        case StepVerb::install:
            return installation(c, installer, step);
        case StepVerb::install_project:
            return installer.install_by_pip(step.words.front() == "." ? Strings{"--no-build-isolation", "-e", "."}
                                                                      : Strings{"-r", step.words.front()});
        case StepVerb::remove:
            return installer.uninstall(step.words);
        case StepVerb::conda:
            return after_words({"conda", "install", "-y", "-c", "conda-forge"});
        case StepVerb::apt:
            return {apt_install(c, join(step.words, " "))};
        case StepVerb::winget:
            return after_words({"winget", "install", "--exact", "--id"});
        case StepVerb::python: {
            const std::vector<Command> by_pip = installer.install_by_pip({step.words.back()});
            return has(step.words, "install") && is_withheld(by_pip) ? by_pip : installer.python(step.words);
        }
        case StepVerb::root:
            return after_words({"sudo"});
        case StepVerb::script:
            return {{Shell::sh, step.words.front()}};
        case StepVerb::move:
            return {{Shell::sh, "mv \"" + step.words.front() + "\" \"" + step.value + "\""}};
        default:
            return after_words({});
    }
}

/// Whole, or none.
std::vector<Command> commands_of(const Case& c, const FixRecord& fix, const Values& values) {
    std::vector<Command> commands;
    for (const StepRecord& step : fix.steps) {
        const auto filled = filled_in(step, values);
        std::vector<Command> more = filled ? commands_of(c, *filled) : std::vector<Command>();
        if (more.empty())
            return {};
        append(commands, std::move(more));
    }
    return commands;
}

}  // namespace

std::vector<Fix> recorded_fixes(const Case& c, const Finding& finding) {
    const std::string kind = kind_of(finding);
    const FaultRecord& fault = *fault_record(kind);
    std::vector<Fix> fixes;
    if (const FixRecord* fix = fix_that_holds(fault.fix, finding.values))
        fixes.push_back({{kind + ".fix"}, commands_of(c, *fix, finding.values), {kind + ".side-effect"}});
    if (const FixRecord* fix = fix_that_holds(fault.other_fix, finding.values))
        fixes.push_back({{kind + ".other-fix"}, commands_of(c, *fix, finding.values)});
    return fixes;
}

std::vector<Command> recorded_verification(const Case& c, const Finding& finding) {
    const FixRecord* way = fix_that_holds(fault_record(kind_of(finding))->verify, finding.values);
    return way != nullptr ? commands_of(c, *way, finding.values) : std::vector<Command>();
}

}  // namespace triage
