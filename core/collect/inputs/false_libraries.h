#pragma once

#include <optional>

#include "core/collect/inputs/subject.h"

namespace triage {

/// What a file is that has the name of a library or of GPU code, and is none. Nothing if it is meant to be so.
std::optional<UnreadCause> why_not_code(HostFiles& files, const std::string& path, Content content);

/// For a link with such a name that leads nowhere. Nothing if its target is meant to come from elsewhere.
std::optional<UnreadFile> dangling_link(HostFiles& files, const Subject& subject, const std::string& path);

}  // namespace triage
