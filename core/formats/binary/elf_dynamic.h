#pragma once

#include "core/formats/binary/elf.h"

namespace triage {

/// Reads what ld.so does, through the dynamic segment alone. `elf` already has its segments. Throws FormatError.
void read_dynamic_segment(const ByteSource& file, const Section& segment, Elf& elf, const Progress& progress);

/// Sorted indices of the symbols that are bound at their first call rather than at start.
std::vector<std::uint32_t> lazily_bound_symbols(const ByteSource& file, const Elf& elf);

}  // namespace triage
