#pragma once

#include "core/probe/cuda_driver.h"

namespace triage {

/// cuDNN 7, 8 or 9 inside a probe child. The calls are those of the legacy API, which all three have.
struct CudnnApi {
    Probe& probe;
    os::SharedLibrary library;
    TRIAGE_CUDNN_ENTRIES(TRIAGE_ENTRY)
    Handle handle = nullptr;

    std::string status_name(int code) const {
        const char* name = cudnnGetErrorString(code);
        return name != nullptr ? name : "";
    }
};

/// Runs one set-up on the current context and checks its numbers. Without a chosen algorithm, the first that runs
/// counts.
ConvolutionTrial try_convolution(const CudaDriver& cuda, const CudnnApi& cudnn, const Convolution& setup);

}  // namespace triage
