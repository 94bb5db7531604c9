#include "core/model/gpu_code.h"

#include "core/base/containers.h"

namespace triage {

std::string capability_text(int sm) {
    return std::to_string(sm / 10) + "." + std::to_string(sm % 10);
}

std::string sm_name(int sm) {
    return "sm_" + std::to_string(sm);
}

std::string Image::name() const {
    static const Strings prefixes{"sm_", "compute_", "lto_", "other_"};
    static const Strings suffixes{"", "a", "f"};
    return (is_known(kind) ? prefixes.at(static_cast<std::size_t>(kind)) : name_of(kind) + "_") + std::to_string(sm) +
           (is_known(reach) ? suffixes.at(static_cast<std::size_t>(reach)) : "-" + name_of(reach));
}

std::string Target::label() const {
    if (sm == 0)
        return name;
    return name.empty() ? sm_name(sm) : name + " (" + sm_name(sm) + ")";
}

bool ModuleGroup::is_special() const {
    return all_of(images, [](const Image& image) { return image.reach != FeatureSet::portable; });
}

}  // namespace triage
