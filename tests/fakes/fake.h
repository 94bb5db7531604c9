#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

// The fakes take the vendors' argument lists, and leave unnamed what they ignore.
#define FAKE extern "C" int

/// What the test wants of this fake: the value of GPUTRIAGE_FAKE.
inline std::string_view fake_mode() {
    const char* mode = std::getenv("GPUTRIAGE_FAKE");
    return mode != nullptr ? mode : "";
}

template <class Type, class Value>
int answer(Type* out, Value value) {
    *out = static_cast<Type>(value);
    return 0;
}
