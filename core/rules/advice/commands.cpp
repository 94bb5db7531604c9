#include "core/rules/advice/commands.h"

#include "core/base/containers.h"

namespace triage {
namespace {

/// PowerShell makes a list of words with commas, and sh takes backslashes away.
bool is_plain(const std::string& word) {
    return !word.empty() && all_of(word, [](char c) { return is_alphanumeric(c) || contains("/._-+:=", {&c, 1}); });
}

template <class Quote>
std::string spelt(const Strings& words, Quote quote) {
    Strings quoted;
    for (const std::string& word : words)
        quoted.push_back(is_plain(word) ? word : quote(word));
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
    if (all_of(words, is_plain))
        return {{Shell::any, join(words, " ")}};
    if (platform != Platform::windows)
        return {{Shell::sh, spelt(words, quote_sh)}};
    std::vector<Command> commands;
    if (all_of(words, is_safe_in_cmd_quotes))
        commands.push_back({Shell::cmd, spelt(words, quote_cmd)});
    commands.push_back({Shell::powershell, spelt(words, quote_powershell)});
    return commands;
}

bool runs_on(const Command& command, Platform platform) {
    return command.shell == Shell::any || (command.shell == Shell::sh) == (platform != Platform::windows);
}

}  // namespace triage
