#pragma once

#include "core/formats/binary/binary.h"
#include "core/formats/binary/fatbin.h"

namespace triage {

/// Finds the fatbins of a program or library, and gives them to the scanner. Throws FormatError.
void scan_embedded_fatbins(const ByteSource& file, Binary& binary, FatbinScanner& scanner);

}  // namespace triage
