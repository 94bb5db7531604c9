#include "core/present/shared_commands.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/present/addresses.h"
#include "core/present/matches.h"
#include "core/present/secrets.h"

// No shell expands a variable in every kind of quotes. sh and PowerShell leave '…' as it is; sh can end those quotes in
// the middle of a word, and PowerShell cannot. cmd expands %NAME% anywhere.
namespace triage {
namespace {

/// A folder's name at the start of a path, and not in the middle of a longer one.
RE2 home_pattern(const std::string& home) {
    const bool windows = paths::has_drive(home);
    const std::string name = RE2::QuoteMeta(paths::with_slashes(home));
    return {R"(((?:^|[\s"'=:;,]|\s-[IL])))" +
                (windows ? "((?i:" + replace_all(name, "\\/", R"([\\/])") + "))" : "(" + name + ")") +
                R"((?:[\\/"';:$ ]|$))",
            RE2::Latin1};
}

/// The mark that is open at the end of the text, or zero.
char open_quote(std::string_view text, Shell shell) {
    char open = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool is_mark = text[at] == '"' || (text[at] == '\'' && shell != Shell::cmd);
        if (shell == Shell::sh && text[at] == '\\' && open != '\'')
            ++at;
        else if (is_mark && (open == 0 || open == text[at]))
            open = open == 0 ? text[at] : '\0';
    }
    return open;
}

/// With their quotes.
Strings words_of_command(const std::string& text, Shell shell) {
    Strings all;
    for (const std::string& piece : split(text, " ")) {
        if (!all.empty() && open_quote(all.back(), shell) != 0)
            all.back() += " " + piece;
        else
            all.push_back(piece);
    }
    return all;
}

std::string with_home_for_sh(const std::string& word, const RE2& home) {
    const std::string spelt = rewrite_matches(word, home, [](const Match& match) {
        const char quote = open_quote(match.left, Shell::sh);
        if (quote != 0)
            return quote == '"' ? "${HOME}" : R"('"$HOME"')";
        return match.left.empty() && match.right.starts_with('/') ? "~" : R"("$HOME")";
    });
    return spelt == word ? word : replace_all(spelt, R"(''"$HOME")", R"("$HOME")");
}

std::string with_home_for_cmd(const std::string& word, const RE2& home) {
    const std::string spelt = rewrite_matches(word, home, [](const Match&) { return "%USERPROFILE%"; });
    return spelt == word || contains(word, "\"") || word.ends_with('\\') ? spelt : "\"" + spelt + "\"";
}

std::string with_home_for_powershell(const std::string& word, const RE2& home, bool is_program) {
    const bool is_quoted = word.size() > 1 && word.starts_with('\'') && word.ends_with('\'');
    std::string inner = is_quoted ? replace_all(word.substr(1, word.size() - 2), "''", "'") : word;
    if (!RE2::PartialMatch(inner, home) || contains(inner, "\"") || contains(inner, "‘") || contains(inner, "’"))
        return word;
    // A line break is in no command, so it can keep the place while the rest is escaped.
    inner = rewrite_matches(inner, home, [](const Match&) { return "\n"; });
    for (const std::string special : {"`", "$", "“", "”", "„"})
        inner = replace_all(inner, special, "`" + special);
    return (is_program ? "& \"" : "\"") + replace_all(inner, "\n", "$env:USERPROFILE") + "\"";
}

Command with_home(const std::string& text, Shell shell, const RE2& home) {
    Strings all = words_of_command(text, shell);
    for (std::string& word : all) {
        if (shell == Shell::powershell)
            word = with_home_for_powershell(word, home, &word == all.data());
        else
            word = shell == Shell::cmd ? with_home_for_cmd(word, home) : with_home_for_sh(word, home);
    }
    return {shell, join(all, " ")};
}

/// A command that suited every shell no longer does.
std::vector<Command> with_home(const std::vector<Command>& commands, const std::string& home) {
    const RE2 pattern = home_pattern(home);
    const auto has_shell = [&commands](Shell shell) {
        return any_of(commands, [shell](const Command& command) { return command.shell == shell; });
    };
    std::vector<Shell> shells{Shell::sh};
    if (paths::has_drive(home))
        shells = has_shell(Shell::powershell) && !has_shell(Shell::cmd) ? std::vector{Shell::powershell}
                                                                        : std::vector{Shell::cmd, Shell::powershell};
    std::vector<Command> spelt;
    for (const Command& command : commands) {
        // A line of Python, a flag for a build system and a substitution have quoting rules of their own.
        const bool is_shell_text =
            !command.text.starts_with("import ") && !command.text.starts_with('-') && !contains(command.text, "$(");
        const bool suits = command.shell == Shell::any || has(shells, command.shell);
        if (!is_shell_text || !suits || !RE2::PartialMatch(command.text, pattern)) {
            spelt.push_back(command);
            continue;
        }
        for (const Shell shell : command.shell == Shell::any ? shells : std::vector{command.shell})
            spelt.push_back(with_home(command.text, shell, pattern));
    }
    return spelt;
}

std::string masked_command(const Command& command, const Names& names) {
    static const RE2 repeats_user(R"(^(?:(?:& )?\S*gputriage\S*|docker run|FROM|USER) )", RE2::Latin1);
    static const RE2 url(R"re(^(.*?)([a-z][a-z+]*[^e]://[^\s"']*))re", RE2::Latin1);
    // The user's own command, variables, image or account.
    if (RE2::PartialMatch(command.text, repeats_user))
        return names.mask(mask_addresses(mask_secrets(command.text), true));
    std::string out;
    re2::StringPiece rest(command.text);
    for (std::string plain, address; RE2::Consume(&rest, url, &plain, &address);)
        out += names.mask_paths(mask_addresses(plain, true)) + mask_url_secrets(address);
    return out + names.mask_paths(mask_addresses(std::string(rest), true));
}

}  // namespace

std::vector<Command> shared_commands(const std::vector<Command>& commands, const std::string& home,
                                     const Names& names) {
    const bool tells_name = !home.empty() && names.mask_paths(home + "/") != home + "/";
    std::vector<Command> shared = tells_name && !commands.empty() ? with_home(commands, home) : commands;
    for (Command& command : shared)
        command.text = masked_command(command, names);
    return shared;
}

Strings masks_in(const std::vector<Command>& commands) {
    // Not $USER, a Dockerfile's USER, or a part of a variable's name.
    static const RE2 mask(R"([^$A-Za-z0-9](USER|HOST|SECRET|HIDDEN|EMAIL|IP|UUID|SERIAL)(?:[^A-Za-z0-9_=]|_[a-z]|$))");
    Strings masks;
    for (const Command& command : commands) {
        re2::StringPiece rest(command.text);
        for (std::string word; RE2::FindAndConsume(&rest, mask, &word);)
            add_unique(masks, word);
    }
    return masks;
}

}  // namespace triage
