#pragma once

#include "core/formats/binary/binary.h"

namespace triage {

/// Recognises what no header states: a packer, the driver stub, a static CUDA runtime, a library's real version.
void take_fingerprints(const ByteSource& file, std::string_view name, Binary& binary);

}  // namespace triage
