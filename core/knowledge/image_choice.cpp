#include "core/knowledge/image_choice.h"

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"

namespace triage {
namespace {

/// Thor was 10.1 until CUDA 13 renamed it.
int canonical(int sm) {
    return sm == 101 ? 110 : sm;
}

bool is_tegra(int sm) {
    return architecture(sm) != nullptr && architecture(sm)->tegra;
}

bool is_on(const Values& environment, const char* name, const char* older_name) {
    return trim(value_of(environment, environment.contains(name) ? name : older_name)) == "1";
}

}  // namespace

JitSetting JitSetting::from(const Values& environment) {
    return {is_on(environment, "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"),
            is_on(environment, "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT")};
}

bool fits(const Image& image, int sm) {
    const int built = canonical(image.sm);
    const int gpu = canonical(sm);
    const bool same_family = built / 10 == gpu / 10 && built <= gpu;
    if (image.kind > ImageKind::ptx || image.reach == FeatureSet::exact)
        return image.kind <= ImageKind::ptx && built == gpu;
    if (image.kind == ImageKind::ptx)
        return image.reach == FeatureSet::family ? same_family : built <= gpu;
    return is_tegra(built) || is_tegra(gpu) ? built == gpu : same_family;
}

Choice choose_image(const std::vector<Image>& images, const Target& target, JitSetting jit) {
    const auto best = [&](ImageKind kind) {
        const Image* found = nullptr;
        for (const Image& image : images) {
            if (image.kind == kind && fits(image, target.sm()) && (found == nullptr || image.sm > found->sm))
                found = &image;
        }
        return found;
    };
    const Image* image = jit.forced ? nullptr : best(ImageKind::cubin);
    image = image != nullptr ? image : best(ImageKind::ptx);
    if (image == nullptr)
        return {};
    const Version driver_cuda(target.cuda);
    if (image->kind == ImageKind::ptx && jit.disabled)
        return {load_code::jit_disabled, image};
    if (const int newest = ptx_of_cuda(driver_cuda); newest != 0 && image->ptx_version > newest)
        return {load_code::ptx_too_new, image};
    const bool reads_zstd = !driver_cuda || driver_cuda >= Version(12, 4);
    return {image->zstd && !reads_zstd ? load_code::invalid_image : load_code::success, image};
}

std::string image_names(std::vector<Image> images) {
    std::sort(images.begin(), images.end());
    Strings names;
    for (const Image& image : images)
        add_unique(names, image.name());
    return join(names, " ");
}

}  // namespace triage
