#pragma once

#include <functional>
#include <string>
#include <string_view>

/// Credentials, told by the name that they follow or by their own form.
namespace triage {

/// Gets each secret that is masked, since it may stand elsewhere bare.
using SecretFound = std::function<void(const std::string&)>;

/// Whether a variable's value says something about a GPU program and nothing about its user.
bool is_harmless_variable(std::string_view name);
/// A number, a switch, a path or another variable.
bool is_plain_value(std::string_view value);
/// Whether the next word of a command is a credential: "--token", or "-p" after "login".
bool announces_secret(std::string_view word_before, std::string_view word);

/// Masks tokens, passwords and the values of unknown variables.
std::string mask_secrets(std::string text, const SecretFound& found = {});
/// Only the password and the signature in a URL, which still leads where it did.
std::string mask_url_secrets(std::string text, const SecretFound& found = {});

}  // namespace triage
