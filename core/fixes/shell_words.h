#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/step.h"

/// Quoting, for the use of spell.cpp alone.
///
/// sh takes '…' literally, and can end those quotes inside a word to name a variable. PowerShell cannot, so a word with
/// a variable goes into "…" whole. cmd expands %NAME% anywhere, and has no way at all to quote ", % or !.
namespace triage {

struct WordPart {
    std::string text;
    bool is_variable = false;
};

/// One argument or value: literal text, with references to variables.
using Word = std::vector<WordPart>;

/// With `expands`, ${NAME} is a reference. Wherever `home` stands, it becomes one to `home_variable`.
Word word_of(std::string_view text, bool expands, std::string_view home, std::string_view home_variable);

// In these, nothing is what cmd cannot say.

/// A program and its arguments. For Shell::any, nothing unless all the system's shells read it alike.
std::optional<std::string> line_for(Shell shell, Platform platform, const std::vector<Word>& words);
/// The right side of an assignment; for cmd, what stands between the quotes of set "…".
std::optional<std::string> value_for(Shell shell, const Word& word);

}  // namespace triage
