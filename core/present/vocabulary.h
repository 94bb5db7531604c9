#pragma once

#include <string_view>

namespace triage {

/// Whether our own sentences or tables have this word: "memory", "pytorch", "flash-attn", "tesla". People name folders,
/// accounts and machines after such things, and masking the word everywhere would garble the answer.
bool is_known_word(std::string_view word);

}  // namespace triage
