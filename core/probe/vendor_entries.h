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
    X(cuModuleLoadData, int(Handle*, const void*))                                                               \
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
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_JIT_TARGET, 9)                                          \
    X(CU_JIT_INPUT_PTX, 1)

#define TRIAGE_RUNTIME_ENTRIES(X) X(cudaGetDeviceCount, int(int*))

#define TRIAGE_NVRTC_ENTRIES(X)             \
    X(nvrtcGetNumSupportedArchs, int(int*)) \
    X(nvrtcGetSupportedArchs, int(int*))

struct NvmlMemory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

#define TRIAGE_NVML_ENTRIES(X)                                     \
    X(nvmlInit_v2, int())                                          \
    X(nvmlSystemGetDriverVersion, int(char*, unsigned))            \
    X(nvmlDeviceGetCount_v2, int(unsigned*))                       \
    X(nvmlDeviceGetHandleByIndex_v2, int(unsigned, Handle*))       \
    X(nvmlDeviceGetName, int(Handle, char*, unsigned))             \
    X(nvmlDeviceGetUUID, int(Handle, char*, unsigned))             \
    X(nvmlDeviceGetCudaComputeCapability, int(Handle, int*, int*)) \
    X(nvmlDeviceGetMemoryInfo, int(Handle, NvmlMemory*))           \
    X(nvmlDeviceGetMigMode, int(Handle, unsigned*, unsigned*))     \
    X(nvmlDeviceGetCurrPcieLinkGeneration, int(Handle, unsigned*)) \
    X(nvmlDeviceGetCurrPcieLinkWidth, int(Handle, unsigned*))

#define TRIAGE_CUDNN_WORKSPACE int(Handle, Handle, Handle, Handle, Handle, int, std::size_t*)
#define TRIAGE_CUDNN_CONVOLVE                                                                                        \
    int(Handle, const void*, Handle, const void*, Handle, const void*, Handle, int, void*, std::size_t, const void*, \
        Handle, void*)

#define TRIAGE_CUDNN_ENTRIES(X)                                                                                        \
    X(cudnnGetVersion, std::size_t())                                                                                  \
    X(cudnnGetCudartVersion, std::size_t())                                                                            \
    X(cudnnGetErrorString, const char*(int))                                                                           \
    X(cudnnCreate, int(Handle*))                                                                                       \
    X(cudnnOpsVersionCheck, int())                                                                                     \
    X(cudnnCnnVersionCheck, int())                                                                                     \
    X(cudnnCreateTensorDescriptor, int(Handle*))                                                                       \
    X(cudnnSetTensor4dDescriptor, int(Handle, int, int, int, int, int, int))                                           \
    X(cudnnCreateFilterDescriptor, int(Handle*))                                                                       \
    X(cudnnSetFilter4dDescriptor, int(Handle, int, int, int, int, int, int))                                           \
    X(cudnnCreateConvolutionDescriptor, int(Handle*))                                                                  \
    X(cudnnSetConvolution2dDescriptor, int(Handle, int, int, int, int, int, int, int, int))                            \
    X(cudnnSetConvolutionGroupCount, int(Handle, int))                                                                 \
    X(cudnnCreateActivationDescriptor, int(Handle*))                                                                   \
    X(cudnnSetActivationDescriptor, int(Handle, int, int, double))                                                     \
    X(cudnnSetActivationDescriptorSwishBeta, int(Handle, double))                                                      \
    X(cudnnGetConvolutionForwardWorkspaceSize, TRIAGE_CUDNN_WORKSPACE)                                                 \
    X(cudnnGetConvolutionBackwardDataWorkspaceSize, TRIAGE_CUDNN_WORKSPACE)                                            \
    X(cudnnGetConvolutionBackwardFilterWorkspaceSize, TRIAGE_CUDNN_WORKSPACE)                                          \
    X(cudnnConvolutionForward, TRIAGE_CUDNN_CONVOLVE)                                                                  \
    X(cudnnConvolutionBackwardData, TRIAGE_CUDNN_CONVOLVE)                                                             \
    X(cudnnConvolutionBackwardFilter, TRIAGE_CUDNN_CONVOLVE)                                                           \
    X(cudnnConvolutionBiasActivationForward,                                                                           \
      int(Handle, const void*, Handle, const void*, Handle, const void*, Handle, int, void*, std::size_t, const void*, \
          Handle, const void*, Handle, const void*, Handle, Handle, void*))                                            \
    X(cudnnAddTensor, int(Handle, const void*, Handle, const void*, const void*, Handle, void*))                       \
    X(cudnnActivationForward, int(Handle, Handle, const void*, Handle, const void*, const void*, Handle, void*))

#define TRIAGE_CUDNN_CONSTANTS(X)               \
    X(CUDNN_DATA_FLOAT, 0)                      \
    X(CUDNN_DATA_DOUBLE, 1)                     \
    X(CUDNN_DATA_HALF, 2)                       \
    X(CUDNN_DATA_BFLOAT16, 9)                   \
    X(CUDNN_TENSOR_NCHW, 0)                     \
    X(CUDNN_TENSOR_NHWC, 1)                     \
    X(CUDNN_CROSS_CORRELATION, 1)               \
    X(CUDNN_NOT_PROPAGATE_NAN, 0)               \
    X(CUDNN_ACTIVATION_SIGMOID, 0)              \
    X(CUDNN_ACTIVATION_RELU, 1)                 \
    X(CUDNN_ACTIVATION_TANH, 2)                 \
    X(CUDNN_ACTIVATION_CLIPPED_RELU, 3)         \
    X(CUDNN_ACTIVATION_ELU, 4)                  \
    X(CUDNN_ACTIVATION_IDENTITY, 5)             \
    X(CUDNN_ACTIVATION_SWISH, 6)                \
    X(CUDNN_CONVOLUTION_FWD_ALGO_COUNT, 8)      \
    X(CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT, 6) \
    X(CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT, 7)

/// The constants under their vendors' names.
namespace vendor {
#define TRIAGE_CONSTANT(name, value) inline constexpr int name = value;
TRIAGE_CUDA_CONSTANTS(TRIAGE_CONSTANT)
TRIAGE_CUDNN_CONSTANTS(TRIAGE_CONSTANT)
#undef TRIAGE_CONSTANT
}  // namespace vendor

}  // namespace triage
