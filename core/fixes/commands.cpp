#include "core/fixes/commands.h"

#include "core/base/containers.h"

namespace triage {
namespace {

bool holds_only(const std::string& word, std::string_view marks) {
    return !word.empty() && all_of(word, [marks](char c) { return is_alphanumeric(c) || contains(marks, {&c, 1}); });
}

/// PowerShell makes a list of words with commas and cuts -DARCH=8.6 at its dot, and sh takes backslashes away.
bool is_plain(const std::string& word, bool windows) {
    if (windows && word.starts_with('-') && !word.starts_with("--") && contains(word, "."))
        return false;
    return holds_only(word, windows ? "/._-+:=\\" : "/._-+:=");
}

/// Double quotes keep "numpy<2" whole in every shell. bash expands a ! unless = follows.
bool is_requirement(const std::string& word) {
    return holds_only(replace_all(word, "!=", "="), "._-+=<>~[],*");
}

template <class Quote>
std::string spelt(const Strings& words, bool windows, Quote quote) {
    Strings quoted;
    for (const std::string& word : words)
        quoted.push_back(is_plain(word, windows) ? word : quote(word));
    return join(quoted, " ");
}

/// A Windows program reads backslashes before a closing quote as escapes.
std::string quote_cmd(const std::string& word) {
    return "\"" + word + std::string(word.size() - (word.find_last_not_of('\\') + 1), '\\') + "\"";
}

}  // namespace

std::vector<Command> set_variable(Platform platform, const std::string& name, const std::string& value,
                                  bool keep_old_value) {
    if (platform != Platform::windows)
        return {{Shell::sh,
                 "export " + name + "=" + quote_sh(value) + (keep_old_value ? "${" + name + ":+:$" + name + "}" : "")}};
    std::vector<Command> commands;
    if (is_safe_in_cmd_quotes(value))
        commands.push_back({Shell::cmd, "set \"" + name + "=" + value + (keep_old_value ? ";%" + name + "%\"" : "\"")});
    commands.push_back({Shell::powershell, "$env:" + name + " = " +
                                               (keep_old_value ? quote_powershell(value + ";") + " + $env:" + name
                                                               : quote_powershell(value))});
    return commands;
}

std::vector<Command> unset_variable(Platform platform, const std::string& name) {
    if (platform != Platform::windows)
        return {{Shell::sh, "unset " + name}};
    return {{Shell::cmd, "set " + name + "="}, {Shell::powershell, "Remove-Item Env:" + name}};
}

std::vector<Command> command_line(Platform platform, const Strings& words) {
    const bool windows = platform == Platform::windows;
    const auto suits_all = [windows](const std::string& word) {
        return is_plain(word, windows) || is_requirement(word);
    };
    if (all_of(words, suits_all))
        return {{Shell::any, spelt(words, windows, quote_cmd)}};
    if (!windows)
        return {{Shell::sh, spelt(words, windows, quote_sh)}};
    std::vector<Command> commands;
    if (all_of(words, is_safe_in_cmd_quotes))
        commands.push_back({Shell::cmd, spelt(words, windows, quote_cmd)});
    // PowerShell takes a quoted first word for a string, unless it is told to call it.
    commands.push_back(
        {Shell::powershell, (is_plain(words.front(), windows) ? "" : "& ") + spelt(words, windows, quote_powershell)});
    return commands;
}

bool runs_on(const Command& command, Platform platform) {
    return command.shell == Shell::any || command.shell == Shell::dockerfile ||
           (command.shell == Shell::sh) == (platform != Platform::windows);
}

}  // namespace triage
