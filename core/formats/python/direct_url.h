#pragma once

#include <string>
#include <string_view>

#include "core/model/python.h"

/// An installer leaves a direct_url.json (PEP 610) in the metadata of each package that it did not get from an index.
/// Beside "url" it has one of "dir_info" (a folder, perhaps editable), "vcs_info" (a repository and its commit) and
/// "archive_info" (a wheel or a source archive), and perhaps the "subdirectory" that holds the project.
namespace triage {

/// Of unknown kind if the text is damaged, or names a place that pip would not install from.
Provenance parse_direct_url(std::string_view json_text);

/// The path that a file URL stands for, which is a Windows one for file:///C:/src. Anything else stays as it is.
std::string path_or_url(const std::string& url);
/// With its %XX escapes undone.
std::string unescape_url(std::string_view text);
/// Without a user, a password or a query, any of which may be a secret.
std::string without_credentials(std::string_view text);

}  // namespace triage
