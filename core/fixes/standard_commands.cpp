#include "core/fixes/standard_commands.h"

#include "core/base/containers.h"
#include "core/base/embedded.h"
#include "core/fixes/planner/package_advice.h"
#include "core/model/variants.h"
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

std::vector<Command> shell_command(Shell shell, std::string_view pattern, const Values& values) {
    const auto text = with_values(pattern, values, [shell](const std::string& value) {
        if (shell == Shell::powershell)
            return quote_powershell(value);
        return shell == Shell::sh || quote_sh(value) == value ? quote_sh(value) : "";
    });
    return text ? std::vector<Command>{{shell, *text}} : std::vector<Command>();
}

/// Empty if a value is missing.
Strings arguments_from(std::string_view pattern, const Values& values) {
    Strings arguments;
    for (const std::string& word : words(pattern)) {
        const auto argument = with_values(word, values, [](const std::string& value) { return value; });
        if (!argument)
            return {};
        arguments.push_back(*argument);
    }
    return arguments;
}

std::vector<Command> commands_of_row(const Case& c, const std::string& runner, const std::string& pattern,
                                     const Values& values) {
    if (const auto shell = enum_named<Shell>(runner))
        return shell_command(*shell, pattern, values);
    const Strings arguments = arguments_from(pattern, values);
    const Installer installer(c, "");
    if (arguments.empty() || runner == "none")
        return {};
    if (runner == "plan")
        return planned_for_log(c, parse_requirement(arguments.front())).commands;
    if (runner == "apt")
        return {apt_install(c, pattern)};
    if (runner == "python") {
        // mim hands its last word to pip.
        const std::vector<Command> by_pip = installer.install_by_pip({arguments.back()});
        return has(arguments, "install") && is_withheld(by_pip) ? by_pip : installer.python(arguments);
    }
    if (runner == "pip") {
        const Strings rest(arguments.begin() + 1, arguments.end());
        return arguments.front() == "install" ? installer.install_by_pip(rest) : installer.uninstall(rest);
    }
    std::vector<Command> commands;
    for (const std::string& assignment : arguments)
        append(commands, set_variable(c.system.platform, std::string(before(assignment, "=")),
                                      std::string(after(assignment, "="))));
    return commands;
}

}  // namespace

std::vector<Command> standard_commands(const Case& c, const Finding& finding, std::string_view purpose) {
    static const auto table = embedded_table("commands", 4);
    const std::string kind = kind_of(finding);
    for (const std::string& suffix : variant_suffixes(finding.values)) {
        std::optional<std::vector<Command>> commands;
        bool uninstalls = false;
        for (const Strings& row : table) {
            if (row[1] != purpose || contains(row[0], "@") == suffix.empty() ||
                !glob_match_any(words(row[0]), kind + suffix))
                continue;
            std::vector<Command> step = commands_of_row(c, row[2], row[3], finding.values);
            // What is taken out to be replaced stays if there is no replacement.
            if (step.empty() && uninstalls)
                return {};
            uninstalls = uninstalls || row[3].starts_with("uninstall ");
            append(commands ? *commands : commands.emplace(), std::move(step));
        }
        if (commands)
            return *commands;
    }
    return {};
}

}  // namespace triage
