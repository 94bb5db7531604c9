#pragma once

#include <string_view>

#include "core/knowledge/records.h"
#include "core/model/gpu_code.h"

namespace triage {

/// By its own name, or that of one of its builds. Null if no record has it.
const PackageRecord* package_record(std::string_view package);
bool has_trait(std::string_view package, PackageTrait trait);
/// The framework that most GPU extensions are compiled against, and whose release they must match.
const PackageRecord& extension_host();

/// `module` may be dotted; its first part decides.
ModuleSource source_of_module(std::string_view module, Platform platform);
/// Whether its name is one that projects give to the part that is compiled from C++ or CUDA.
bool is_compiled_module(std::string_view module);

}  // namespace triage
