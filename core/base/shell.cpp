#include "core/base/shell.h"

#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

bool is_printable(std::string_view word) {
    return printable(word) == word;
}

}  // namespace

std::string quote_sh(std::string_view word) {
    if (!word.empty() && all_of(word, [](char c) { return is_alphanumeric(c) || contains("/._-+:,@", {&c, 1}); }))
        return std::string(word);
    if (is_printable(word))
        return "'" + replace_all(word, "'", "'\\''") + "'";
    std::string escaped = "$'";
    for (const char c : word) {
        const bool plain = is_alphanumeric(c) || c == '/' || c == '.' || c == '_' || c == '-';
        escaped += plain ? std::string(1, c) : "\\x" + hex(static_cast<unsigned char>(c), 2);
    }
    return escaped + "'";
}

std::string quote_powershell(std::string_view word) {
    std::string quoted = printable(word);
    // PowerShell also ends a string at typographic quotes.
    for (const std::string mark : {"'", "‘", "’", "‚", "‛"})
        quoted = replace_all(quoted, mark, mark + mark);
    return "'" + quoted + "'";
}

bool is_safe_in_cmd_quotes(std::string_view word) {
    return is_printable(word) && word.find_first_of("\"%!") == std::string_view::npos;
}

}  // namespace triage
