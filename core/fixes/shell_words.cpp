#include "core/fixes/shell_words.h"

#include "core/base/containers.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

bool holds_only(std::string_view word, std::string_view marks) {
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

bool is_literal(const Word& word) {
    return word.size() == 1 && !word.front().is_variable;
}

/// A line of Python is easier to read in double quotes, where those hold nothing that sh would act on.
std::string sh_literal(const std::string& text) {
    const bool is_inert = text.find_first_of("\"$`\\!") == std::string::npos && printable(text) == text;
    return is_inert && contains(text, "'") ? '"' + text + '"' : quote_sh(text);
}

std::string sh_value(const Word& word) {
    std::string spelt;
    for (const WordPart& part : word) {
        if (part.is_variable)
            spelt += "\"$" + part.text + '"';
        else
            spelt += is_plain(part.text, false) ? part.text : sh_literal(part.text);
    }
    return spelt;
}

/// A tilde counts only before an unquoted slash.
std::string sh_argument(const Word& word) {
    if (word.size() < 2 || !word[0].is_variable || word[0].text != "HOME" || !word[1].text.starts_with('/'))
        return sh_value(word);
    Word rest(word.begin() + 1, word.end());
    rest.front().text.erase(0, 1);
    std::erase_if(rest, [](const WordPart& part) { return part.text.empty(); });
    return "~/" + sh_value(rest);
}

std::string powershell_value(const Word& word) {
    if (is_literal(word))
        return quote_powershell(word.front().text);
    std::string spelt;
    for (std::size_t i = 0; i < word.size(); ++i) {
        std::string text = printable(word[i].text);
        if (word[i].is_variable) {
            const bool ends_name = i + 1 == word.size() || contains("\\/;", word[i + 1].text.substr(0, 1));
            spelt += ends_name ? "$env:" + text : "${env:" + text + "}";
            continue;
        }
        for (const std::string special : {"`", "$", "\"", "“", "”", "„"})
            text = replace_all(text, special, "`" + special);
        spelt += text;
    }
    return '"' + spelt + '"';
}

std::optional<std::string> cmd_value(const Word& word) {
    std::string spelt;
    for (const WordPart& part : word) {
        if (!is_safe_in_cmd_quotes(part.text))
            return std::nullopt;
        spelt += part.is_variable ? "%" + part.text + "%" : part.text;
    }
    return spelt;
}

/// A Windows program reads backslashes before a closing quote as escapes.
std::string in_double_quotes(const std::string& text) {
    return '"' + text + std::string(text.size() - (text.find_last_not_of('\\') + 1), '\\') + '"';
}

std::optional<std::string> argument_for(Shell shell, bool windows, const Word& word) {
    if (is_literal(word) && is_plain(word.front().text, windows))
        return word.front().text;
    if (is_literal(word) && is_requirement(word.front().text) && (shell == Shell::any || shell == Shell::cmd))
        return in_double_quotes(word.front().text);
    if (shell == Shell::sh)
        return sh_argument(word);
    if (shell == Shell::powershell)
        return powershell_value(word);
    const auto text = shell == Shell::cmd ? cmd_value(word) : std::nullopt;
    return text ? std::optional(in_double_quotes(*text)) : std::nullopt;
}

}  // namespace

Word word_of(std::string_view text, bool expands, std::string_view home, std::string_view home_variable) {
    Word word;
    while (!text.empty()) {
        const std::string_view name = expands && text.starts_with("${") ? before(text.substr(2), "}") : "";
        if (holds_only(name, "_") && name.size() + 3 <= text.size()) {
            word.push_back({std::string(name), true});
            text.remove_prefix(name.size() + 3);
        } else if (!home.empty() && text.starts_with(home)) {
            word.push_back({std::string(home_variable), true});
            text.remove_prefix(home.size());
        } else {
            (word.empty() || word.back().is_variable ? word.emplace_back() : word.back()).text += text.front();
            text.remove_prefix(1);
        }
    }
    return word.empty() ? Word(1) : word;
}

std::optional<std::string> line_for(Shell shell, Platform platform, const std::vector<Word>& words) {
    Strings spelt;
    for (const Word& word : words) {
        const auto argument = argument_for(shell, platform == Platform::windows, word);
        if (!argument)
            return std::nullopt;
        spelt.push_back(*argument);
    }
    // PowerShell takes a quoted first word for a string, unless it is told to call it.
    if (shell == Shell::powershell && !spelt.empty() && !is_plain(spelt.front(), true))
        spelt.insert(spelt.begin(), "&");
    return join(spelt, " ");
}

std::optional<std::string> value_for(Shell shell, const Word& word) {
    if (shell == Shell::cmd)
        return cmd_value(word);
    return shell == Shell::powershell ? powershell_value(word) : sh_value(word);
}

}  // namespace triage
