#pragma once

#include <map>
#include <string>
#include <string_view>

namespace triage::test {

/// Feeds bytes to one of the product's readers, and what it accepts on to the code that trusts it.
/// Bad input must end in an answer or a Failure; anything else escapes.
using Reader = void (*)(std::string_view bytes);

const std::map<std::string, Reader>& readers();

}  // namespace triage::test
