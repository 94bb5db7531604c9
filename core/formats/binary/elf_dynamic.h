#pragma once

#include "core/formats/binary/elf.h"

namespace triage {

/// Reads what ld.so does, through the dynamic segment alone. `elf` already has its segments. Throws FormatError.
void read_dynamic_segment(const ByteSource& file, const Section& segment, Elf& elf, const Progress& progress,
                          const std::shared_ptr<const ByteSource>& lasting);

/// By index: whether a symbol is bound at its first call rather than at start. Those past the end are not.
std::vector<bool> lazily_bound_symbols(const ByteSource& file, const Elf& elf);

}  // namespace triage
