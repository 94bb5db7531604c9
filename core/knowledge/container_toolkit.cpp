#include "core/knowledge/container_toolkit.h"

#include "core/base/containers.h"
#include "core/base/embedded.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/libraries.h"

namespace triage {

Market market_of(std::string_view gpu_name, int sm) {
    const std::string name = replace_all(lower(gpu_name), "nvidia ", "");
    if (architecture(sm) != nullptr && architecture(sm)->tegra)
        return Market::embedded;
    if (name.empty())
        return sm == 80 || sm / 10 == 9 || sm / 10 == 10 ? Market::data_centre : Market::unknown;
    if (glob_match_any({"*geforce*", "*titan*", "cmp *", "p10*-*"}, name))
        return Market::consumer;
    if (glob_match_any({"*quadro*", "rtx *", "t*00", "t550", "gb10", "dgx spark"}, name) && !name.starts_with("tesla"))
        return Market::workstation;
    return Market::data_centre;
}

Strings brands_of(std::string_view gpu_name, int sm) {
    switch (market_of(gpu_name, sm)) {
        case Market::consumer:
            return contains_ignoring_case(gpu_name, "titan") ? Strings{"titan", "titanrtx"} : Strings{"geforce"};
        case Market::workstation:
            return {"quadro", "quadrortx", "nvidiartx"};
        case Market::data_centre:
            return {"tesla", "nvidia"};
        default:
            return {};
    }
}

std::string capability_for(std::string_view library) {
    static const auto table = embedded_table("driver_capabilities", 2);
    const std::string stem = library_stem(library);
    const Strings* row = find_first(table, [&stem](const Strings& each) { return has(words(each[1]), stem); });
    return row != nullptr ? row->front() : "";
}

std::vector<BaseImage> base_images() {
    std::vector<BaseImage> images;
    for (const Strings& row : embedded_table("base_images", 3))
        images.push_back({Version(row[0]), row[1], words(row[2])});
    return images;
}

}  // namespace triage
