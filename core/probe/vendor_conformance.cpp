// Compiles only if our declarations agree with the vendor headers that the toolkit has. It yields no code.

#include <type_traits>

#include "core/probe/cudnn_entries.h"

// The oldest form of a call is the one that every driver has.
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif

namespace triage {

/// Enums pass as ints and handles as pointers, so what must agree is size and kind.
template <class Ours, class Theirs>
constexpr bool passes_alike =
    sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> ==
                                          std::is_pointer_v<Theirs>&&  // NOLINT(bugprone-sizeof-expression)
                                          std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;

template <class Ours, class Theirs>
constexpr bool calls_alike = false;

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool calls_alike<OurResult(Ours...), TheirResult(Theirs...)> = passes_alike<OurResult, TheirResult> &&
                                                                         (passes_alike<Ours, Theirs> && ...);

}  // namespace triage

#define TRIAGE_CHECK_ENTRY(name, ...) static_assert(triage::calls_alike<__VA_ARGS__, decltype(::name)>, #name);
#define TRIAGE_CHECK_CONSTANT(name, value) static_assert(static_cast<int>(::name) == (value), #name);

using triage::DevicePointer;
using triage::Handle;
using triage::NvmlMemory;
using triage::NvmlProcess;
using triage::NvmlProcessRates;
using triage::NvmlRates;

#if __has_include(<cuda.h>)
#include <cuda.h>
#if CUDA_VERSION >= 12080
TRIAGE_CUDA_ENTRIES(TRIAGE_CHECK_ENTRY)
TRIAGE_CUDA_CONSTANTS(TRIAGE_CHECK_CONSTANT)
#endif
#endif

#if __has_include(<nvrtc.h>) && __has_include(<cuda_runtime_api.h>) && CUDA_VERSION >= 11040
#include <cuda_runtime_api.h>
#include <nvrtc.h>
TRIAGE_RUNTIME_ENTRIES(TRIAGE_CHECK_ENTRY)
TRIAGE_NVRTC_ENTRIES(TRIAGE_CHECK_ENTRY)
#endif

#if __has_include(<cublasLt.h>) && CUDA_VERSION >= 11080
#include <cublasLt.h>
// cuBLAS's own calls are left out, as its header overloads cublasGemmEx.
TRIAGE_CUBLASLT_ENTRIES(TRIAGE_CHECK_ENTRY)
TRIAGE_CUBLAS_CONSTANTS(TRIAGE_CHECK_CONSTANT)
#endif

#if __has_include(<nvml.h>) && CUDA_VERSION >= 11040
#include <nvml.h>
TRIAGE_NVML_ENTRIES(TRIAGE_CHECK_ENTRY)
TRIAGE_NVML_CONSTANTS(TRIAGE_CHECK_CONSTANT)
static_assert(sizeof(NvmlProcess) == sizeof(nvmlProcessInfo_v1_t));
static_assert(sizeof(NvmlProcessRates) == sizeof(nvmlProcessUtilizationSample_t));
static_assert(sizeof(NvmlMemory) == sizeof(nvmlMemory_t));
#endif

#if __has_include(<cudnn.h>)
#include <cudnn.h>
#if CUDNN_MAJOR == 9
TRIAGE_CUDNN_ENTRIES(TRIAGE_CHECK_ENTRY)
TRIAGE_CUDNN_CONSTANTS(TRIAGE_CHECK_CONSTANT)
TRIAGE_CUDNN_GRAPH_CONSTANTS(TRIAGE_CHECK_CONSTANT)
#endif
#endif
