#pragma once

#include "core/formats/binary/binary.h"

namespace triage {

/// Recognises what no header states: a packer, the driver stub, a static CUDA runtime, a library's real version.
void take_fingerprints(const ByteSource& file, std::string_view name, Binary& binary);

/// Without reading its GPU code. Empty for a damaged file.
std::string read_cudnn_part_version(const ByteSource& file);

}  // namespace triage
