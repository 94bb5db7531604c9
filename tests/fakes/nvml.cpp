#include <cstdio>

#include "tests/fakes/fake.h"

FAKE nvmlInit_v2() {
    return fake_mode() == "init=803" ? 18 : 0;
}
FAKE nvmlSystemGetDriverVersion(char* text, unsigned size) {
    return std::snprintf(text, size, "460.84") < 0 ? 1 : 0;
}
FAKE nvmlDeviceGetCount_v2(unsigned* count) {
    return answer(count, 0);
}
