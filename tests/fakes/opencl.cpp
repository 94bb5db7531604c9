// An OpenCL driver that crashes as soon as it is asked anything.
#include <cstdlib>

extern "C" void* clGetExtensionFunctionAddress(const char*) {
    std::abort();
}
