#pragma once

#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/base/version.h"

namespace triage {

/// How NVIDIA sells a GPU, which decides its brand to the container toolkit and its right to forward compatibility.
enum class Market { unknown, consumer, workstation, data_centre, embedded };

Market market_of(std::string_view gpu_name, int sm);
/// Those that the driver may report for it. Cards of one market have changed theirs between drivers.
Strings brands_of(std::string_view gpu_name, int sm);

/// Empty for a library that the toolkit does not bring.
std::string capability_for(std::string_view library);

struct BaseImage {
    Version cuda;
    std::string cudnn;
    Strings systems;
};

/// Oldest first.
std::vector<BaseImage> base_images();

}  // namespace triage
