// On Windows, putil.cpp refers to these for the default locale and time zone. Nothing that we call asks for either,
// and the real ones would bring in all of ICU's locale code.
#include "unicode/uloc.h"
#include "wintz.h"

int32_t uloc_canonicalize(const char*, char*, int32_t, UErrorCode* status) {
    *status = U_UNSUPPORTED_ERROR;
    return 0;
}

const char* uprv_detectWindowsTimeZone() {
    return nullptr;
}
