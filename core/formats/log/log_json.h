#pragma once

#include <optional>
#include <string>
#include <string_view>

// Docker, journalctl and structured loggers write one JSON object for each message, and Jupyter saves a notebook as one
// document. A program's words lie in their strings, escaped, between fields that belong to the envelope.

namespace triage {

/// What the program printed, which may be several lines. Nothing if the line is no JSON record.
std::optional<std::string> message_in_json(std::string_view line);

bool starts_like_notebook(std::string_view text);
/// The output of all cells, without their code. Nothing if the text is no whole notebook.
std::optional<std::string> notebook_output(std::string_view text);

}  // namespace triage
