#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.h"
#include "core/model/gpu_code.h"

namespace triage {

struct Architecture {
    int sm = 0;
    std::string generation;
    Version first_toolkit;
    Version last_toolkit;  ///< Empty while it is still supported.
    int last_driver_branch = 0;
    std::int64_t shared_max_bytes = 0;
    bool in_grid = false;
    bool tegra = false;
    int cores_per_multiprocessor = 0;
    std::string known_as;  ///< Its best-known cards, for a column of the grid.

    /// Branches are five numbers apart.
    bool dropped_by(const Version& driver) const {
        return last_driver_branch != 0 && driver.first() >= last_driver_branch + 5;
    }
    bool built_by(const Version& toolkit) const {
        return toolkit.release() >= first_toolkit && (!last_toolkit || toolkit.release() <= last_toolkit);
    }
};

/// What every NVIDIA GPU lets a block declare statically.
inline constexpr std::int64_t static_shared_limit = 49152;

const std::vector<Architecture>& architectures();
/// Null for hardware that is newer than the table.
const Architecture* architecture(int sm);
int newest_architecture_of(const Version& toolkit);

/// What people ask whether a card can run, each with the first architecture that can.
inline constexpr std::array<std::pair<std::string_view, int>, 3> gpu_features{
    {{"bf16", 80}, {"fp8", 89}, {"FlashAttention", 80}}};

// Each of these is empty or zero where the tables do not know.

/// The newest CUDA release that a driver supports.
Version cuda_of_driver(const Version& driver);
/// The driver that came with a release, and so reads its PTX and has all its functions.
Version driver_of_cuda(const Version& cuda, Platform platform);
/// The oldest driver on which a release's runtime starts.
Version oldest_driver_for_runtime(const Version& cuda, Platform platform);
/// The newest PTX that a release writes and its driver reads: 78 for CUDA 11.8.
int ptx_of_cuda(const Version& cuda);
Version cuda_of_ptx(int ptx_version);
/// The newest toolkit that can build for a GPU and whose runtime starts on a driver (empty: any driver).
Version newest_toolkit_for(const Architecture& gpu, const Version& driver, Platform platform);
/// The driver's version, or else the oldest that supports the CUDA release that it reports.
Version driver_of(const Target& target);
/// The newest toolkit that builds for the GPU and starts on its driver.
Version newest_toolkit(const Target& target);
/// The release that introduced a runtime or driver function; empty for those older than CUDA 10.
Version release_of_symbol(std::string_view symbol);

/// "209 (CUDA_ERROR_NO_BINARY_FOR_GPU)". `api` is cuda, opencl or nvml.
std::string error_text(std::string_view api, int code);

}  // namespace triage
