#include <cstdint>
#include <cstdlib>

#include "tests/support/readers.h"

/// GPUTRIAGE_READER picks the reader; tests/fuzz/run sets it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const triage::test::Reader reader = triage::test::readers().at(std::getenv("GPUTRIAGE_READER"));
    reader({reinterpret_cast<const char*>(data), size});
    return 0;
}
