#pragma once

#include <string>
#include <string_view>

/// Telling what GPU Triage wrote from other files, by content and never by name.
namespace triage {

/// Whether these bytes are the start of a JSON report. A log of JSON lines may well have a "format" too.
bool begins_saved_report(std::string_view bytes);
/// A regular file that holds a JSON report, compressed or not.
bool is_saved_report(const std::string& path);
/// A regular file that is a report in JSON, HTML or Markdown, from any release, with nothing added at either end.
bool is_our_output(const std::string& path);

}  // namespace triage
