#pragma once

// The vendor functions that we call, declared here so that building needs no vendor headers.
// Where the toolkit is present, vendor_conformance.cpp holds these against the real ones.

#include <cstddef>
#include <cstdint>

namespace triage {

using Handle = void*;
using DevicePointer = unsigned long long;

#define TRIAGE_CUDA_ENTRIES(X)                                                                                   \
    X(cuInit, int(unsigned))                                                                                     \
    X(cuDriverGetVersion, int(int*))                                                                             \
    X(cuDeviceGetCount, int(int*))                                                                               \
    X(cuDeviceGet, int(int*, int))                                                                               \
    X(cuDeviceGetName, int(char*, int, int))                                                                     \
    X(cuDeviceGetAttribute, int(int*, int, int))                                                                 \
    X(cuDeviceGetUuid_v2, int(void*, int))                                                                       \
    X(cuDeviceGetPCIBusId, int(char*, int, int))                                                                 \
    X(cuDeviceTotalMem_v2, int(std::size_t*, int))                                                               \
    X(cuDevicePrimaryCtxRetain, int(Handle*, int))                                                               \
    X(cuDevicePrimaryCtxRelease_v2, int(int))                                                                    \
    X(cuCtxSetCurrent, int(Handle))                                                                              \
    X(cuCtxSynchronize, int())                                                                                   \
    X(cuMemGetInfo_v2, int(std::size_t*, std::size_t*))                                                          \
    X(cuMemAlloc_v2, int(DevicePointer*, std::size_t))                                                           \
    X(cuMemFree_v2, int(DevicePointer))                                                                          \
    X(cuMemAllocHost_v2, int(void**, std::size_t))                                                               \
    X(cuMemFreeHost, int(void*))                                                                                 \
    X(cuMemcpyHtoD_v2, int(DevicePointer, const void*, std::size_t))                                             \
    X(cuMemcpyDtoH_v2, int(void*, DevicePointer, std::size_t))                                                   \
    X(cuMemcpyDtoD_v2, int(DevicePointer, DevicePointer, std::size_t))                                           \
    X(cuEventCreate, int(Handle*, unsigned))                                                                     \
    X(cuEventRecord, int(Handle, Handle))                                                                        \
    X(cuModuleLoadData, int(Handle*, const void*))                                                               \
    X(cuEventElapsedTime_v2, int(float*, Handle, Handle))                                                        \
    X(cuModuleUnload, int(Handle))                                                                               \
    X(cuModuleGetFunction, int(Handle*, Handle, const char*))                                                    \
    X(cuLaunchKernel,                                                                                            \
      int(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**)) \
    X(cuLinkCreate_v2, int(unsigned, int*, void**, Handle*))                                                     \
    X(cuLinkAddData_v2, int(Handle, int, void*, std::size_t, const char*, unsigned, int*, void**))               \
    X(cuLinkComplete, int(Handle, void**, std::size_t*))                                                         \
    X(cuLinkDestroy, int(Handle))

#define TRIAGE_CUDA_CONSTANTS(X)                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)        \
    X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                        \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
    X(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17)               \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                 \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)           \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_JIT_TARGET, 9)                                          \
    X(CU_JIT_INPUT_PTX, 1)

#define TRIAGE_RUNTIME_ENTRIES(X) X(cudaGetDeviceCount, int(int*))

#define TRIAGE_NVRTC_ENTRIES(X)                                                                                \
    X(nvrtcGetNumSupportedArchs, int(int*))                                                                    \
    X(nvrtcGetSupportedArchs, int(int*))                                                                       \
    X(nvrtcVersion, int(int*, int*))                                                                           \
    X(nvrtcCreateProgram, int(Handle*, const char*, const char*, int, const char* const*, const char* const*)) \
    X(nvrtcCompileProgram, int(Handle, int, const char* const*))                                               \
    X(nvrtcGetProgramLogSize, int(Handle, std::size_t*))                                                       \
    X(nvrtcGetProgramLog, int(Handle, char*))                                                                  \
    X(nvrtcGetCUBINSize, int(Handle, std::size_t*))                                                            \
    X(nvrtcGetCUBIN, int(Handle, char*))

#define TRIAGE_CUBLAS_ENTRIES(X)                                                                                    \
    X(cublasGetProperty, int(int, int*))                                                                            \
    X(cublasCreate_v2, int(Handle*))                                                                                \
    X(cublasGemmEx, int(Handle, int, int, int, int, int, const void*, const void*, int, int, const void*, int, int, \
                        const void*, void*, int, int, int, int))

#define TRIAGE_CUBLASLT_ENTRIES(X)                                                                            \
    X(cublasLtGetProperty, int(int, int*))                                                                    \
    X(cublasLtCreate, int(Handle*))                                                                           \
    X(cublasLtMatmulDescCreate, int(Handle*, int, int))                                                       \
    X(cublasLtMatmulDescSetAttribute, int(Handle, int, const void*, std::size_t))                             \
    X(cublasLtMatrixLayoutCreate, int(Handle*, int, std::uint64_t, std::uint64_t, std::int64_t))              \
    X(cublasLtMatmul, int(Handle, Handle, const void*, const void*, Handle, const void*, Handle, const void*, \
                          const void*, Handle, void*, Handle, const void*, void*, std::size_t, Handle))

#define TRIAGE_CUBLAS_CONSTANTS(X)      \
    X(CUDA_R_32F, 0)                    \
    X(CUDA_R_64F, 1)                    \
    X(CUDA_R_16F, 2)                    \
    X(CUDA_R_16BF, 14)                  \
    X(CUDA_R_8F_E4M3, 28)               \
    X(CUBLAS_OP_N, 0)                   \
    X(CUBLAS_OP_T, 1)                   \
    X(CUBLAS_COMPUTE_32F, 68)           \
    X(CUBLAS_COMPUTE_64F, 70)           \
    X(CUBLAS_COMPUTE_32F_FAST_TF32, 77) \
    X(CUBLAS_GEMM_DEFAULT, -1)          \
    X(CUBLASLT_MATMUL_DESC_TRANSA, 3)

struct NvmlMemory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

/// Unlike the first version, this does not count the driver's own reserve as used.
struct NvmlMemory2 {
    unsigned version = sizeof(NvmlMemory2) | 2U << 24;
    unsigned long long total = 0;
    unsigned long long reserved = 0;
    unsigned long long free = 0;
    unsigned long long used = 0;
};

struct NvmlTemperature {
    unsigned version = sizeof(NvmlTemperature) | 1U << 24;
    int sensor = 0;
    int celsius = 0;
};

/// For the functions without a version in their name. Those with one have changed its size twice.
struct NvmlProcess {
    unsigned pid;
    unsigned long long bytes;
};

struct NvmlRates {
    unsigned gpu;
    unsigned memory;
};

struct NvmlProcessRates {
    unsigned pid;
    unsigned long long microseconds;
    unsigned gpu;
    unsigned memory;
    unsigned encoder;
    unsigned decoder;
};

#define TRIAGE_NVML_ENTRIES(X)                                                                        \
    X(nvmlInit_v2, int())                                                                             \
    X(nvmlSystemGetDriverVersion, int(char*, unsigned))                                               \
    X(nvmlDeviceGetCount_v2, int(unsigned*))                                                          \
    X(nvmlDeviceGetHandleByIndex_v2, int(unsigned, Handle*))                                          \
    X(nvmlDeviceGetName, int(Handle, char*, unsigned))                                                \
    X(nvmlDeviceGetUUID, int(Handle, char*, unsigned))                                                \
    X(nvmlDeviceGetCudaComputeCapability, int(Handle, int*, int*))                                    \
    X(nvmlDeviceGetMemoryInfo, int(Handle, NvmlMemory*))                                              \
    X(nvmlDeviceGetComputeRunningProcesses, int(Handle, unsigned*, NvmlProcess*))                     \
    X(nvmlDeviceGetGraphicsRunningProcesses, int(Handle, unsigned*, NvmlProcess*))                    \
    X(nvmlDeviceGetUtilizationRates, int(Handle, NvmlRates*))                                         \
    X(nvmlDeviceGetProcessUtilization, int(Handle, NvmlProcessRates*, unsigned*, unsigned long long)) \
    X(nvmlSystemGetProcessName, int(unsigned, char*, unsigned))                                       \
    X(nvmlDeviceGetTemperature, int(Handle, int, unsigned*))                                          \
    X(nvmlDeviceGetPowerUsage, int(Handle, unsigned*))                                                \
    X(nvmlDeviceGetEnforcedPowerLimit, int(Handle, unsigned*))                                        \
    X(nvmlDeviceGetCurrentClocksThrottleReasons, int(Handle, unsigned long long*))                    \
    X(nvmlDeviceGetEccMode, int(Handle, int*, int*))                                                  \
    X(nvmlDeviceGetTotalEccErrors, int(Handle, int, int, unsigned long long*))                        \
    X(nvmlDeviceGetDriverModel, int(Handle, int*, int*))                                              \
    X(nvmlDeviceGetMaxPcieLinkGeneration, int(Handle, unsigned*))                                     \
    X(nvmlDeviceGetMaxPcieLinkWidth, int(Handle, unsigned*))                                          \
    X(nvmlDeviceGetMigMode, int(Handle, unsigned*, unsigned*))                                        \
    X(nvmlDeviceGetCurrPcieLinkGeneration, int(Handle, unsigned*))                                    \
    X(nvmlDeviceGetCurrPcieLinkWidth, int(Handle, unsigned*))

#define TRIAGE_NVML_CONSTANTS(X)             \
    X(NVML_TEMPERATURE_GPU, 0)               \
    X(NVML_MEMORY_ERROR_TYPE_UNCORRECTED, 1) \
    X(NVML_VOLATILE_ECC, 0)                  \
    X(NVML_DRIVER_WDDM, 0)                   \
    X(NVML_DRIVER_WDM, 1)

/// The constants under their vendors' names.
namespace vendor {
#define TRIAGE_CONSTANT(name, value) inline constexpr int name = value;
TRIAGE_CUDA_CONSTANTS(TRIAGE_CONSTANT)
TRIAGE_CUBLAS_CONSTANTS(TRIAGE_CONSTANT)
TRIAGE_NVML_CONSTANTS(TRIAGE_CONSTANT)
}  // namespace vendor

}  // namespace triage
