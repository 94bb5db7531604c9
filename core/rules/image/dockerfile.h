#pragma once

#include "core/rules/ruling.h"

namespace triage {

/// Removes these very files, and never a folder or whatever a pattern may match.
Steps removal_of(const Strings& files);
/// A fix that sets a variable for one container of the image.
Fix variable_at_start(const char* action, const ContainerImage& image, const std::string& name,
                      const std::string& value);

/// For a finding about an image: says which layer and step brought its file, and sends its fixes to the Dockerfile.
void adapt_to_image(const Case& c, Finding& finding);

}  // namespace triage
