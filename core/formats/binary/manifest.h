#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.h"

namespace triage {

struct AssemblyName {
    std::string name;
    std::string version;
    std::string public_key_token;
};

/// A Windows side-by-side manifest.
struct Manifest {
    std::vector<AssemblyName> dependencies;  ///< Without the optional ones.
    Strings files;
};

/// Text that is not a manifest gives an empty one.
Manifest read_manifest(std::string_view xml);

}  // namespace triage
