#pragma once

#include <functional>

#include "core/base/text.h"

namespace triage {

/// The extension of x86-64 that a refused instruction needs, such as "AVX-512", by its bytes. `offers` says whether the
/// processor has "avx", "avx2", "fma" or "avx512f". Empty for an instruction that is meant to trap, or is not known.
std::string lacking_extension(std::string_view code, const std::function<bool(std::string_view)>& offers);

/// For this machine's processor.
bool processor_offers(std::string_view feature);

}  // namespace triage
