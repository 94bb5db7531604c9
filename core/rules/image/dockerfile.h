#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// `RUN` with these words, each taken literally.
Command docker_run_step(const Strings& words);
/// Removes these very files, and never a folder or whatever a pattern may match.
Command docker_remove_step(const Strings& files);
/// A fix that sets a variable in the image,
Fix variable_in_image(const char* action, const std::string& name, const std::string& value);
/// and one that sets it for one container.
Fix variable_at_start(const char* action, const std::string& name, const std::string& value);

/// For a finding about an image: says which layer and step brought its file, and turns its shell commands into lines
/// for the end of a Dockerfile.
void adapt_to_image(const Case& c, Finding& finding);

}  // namespace triage
