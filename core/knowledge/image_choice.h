#pragma once

#include <vector>

#include "core/base/failure.h"
#include "core/model/gpu_code.h"

namespace triage {

/// The CUDA driver's results when it loads a module.
namespace load_code {
inline constexpr int success = 0;
inline constexpr int invalid_image = 200;
inline constexpr int no_binary = 209;
inline constexpr int ptx_too_new = 222;
inline constexpr int jit_disabled = 223;
}  // namespace load_code

struct JitSetting {
    bool forced = false;
    bool disabled = false;

    static JitSetting from(const Values& environment);
};

struct Choice {
    int code = load_code::no_binary;
    const Image* image = nullptr;  ///< What the driver picked, also where it then refused it.

    bool loads() const { return code == load_code::success; }
    bool compiles() const { return loads() && image->kind == ImageKind::ptx; }
};

/// Whether an image is meant for a GPU, whatever the driver.
bool fits(const Image& image, int sm);

/// What the driver does with one module: a fitting cubin, or else the fitting PTX of the highest target.
Choice choose_image(const std::vector<Image>& images, const Target& target, JitSetting jit = {});

/// "sm_70 sm_75 compute_70".
std::string image_names(std::vector<Image> images);

}  // namespace triage
