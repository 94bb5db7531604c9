#pragma once

#include <string>

#include "core/base/version.h"
#include "core/model/container_image.h"

/// The NVIDIA_REQUIRE_* variables. NVIDIA's container toolkit tests them before a container starts, but only in its
/// legacy hook and in Jetson's CSV mode. Nothing tests them under CDI, which its runtime uses from 1.18 on, and
/// Docker's --gpus from 29.2 on.
namespace triage {

struct HostTraits {
    Version cuda;
    Version driver;
    Version arch;
    std::string brand;
};

enum class Truth { holds, fails, malformed };

/// A space is "or", and a comma is "and", which binds tighter.
Truth evaluate_condition(std::string_view expression, const HostTraits& host);

/// The expressions that are in force, by variable.
Values start_conditions(const ContainerImage& image);

/// The newest release that a condition of the form "cuda>=X" asks for.
Version required_cuda(const ContainerImage& image);

/// An image with CUDA_VERSION and no NVIDIA_REQUIRE_CUDA, which gets every capability unless it names some.
bool is_legacy(const ContainerImage& image);

}  // namespace triage
