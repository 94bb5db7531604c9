#include "core/rules/image/forward_compatibility.h"

#include "core/base/containers.h"
#include "core/knowledge/container_toolkit.h"
#include "core/knowledge/cuda_releases.h"

namespace triage {

CompatUse compat_use(const CompatFolder& compat, const Target& target) {
    const Version own(compat.driver);
    const Version host(target.driver);
    // "535" may be any release of that branch.
    if (!own || !host || own == host || (host.count() == 1 && host.first() == own.first()))
        return CompatUse::unused;
    const bool listed = has(compat.branches, host.first());
    const bool is_chosen = compat.branches.empty() ? own.first() > host.first() : listed && own > host;
    if (!compat.forced && !is_chosen)
        return CompatUse::unused;
    if (host > own || (!compat.branches.empty() && !listed))
        return CompatUse::wrong_driver;
    const Market market = market_of(target.name, target.sm());
    if (market == Market::consumer)
        return CompatUse::wrong_gpu;
    return market == Market::data_centre || market == Market::embedded ? CompatUse::works : CompatUse::doubtful;
}

void apply_forward_compatibility(Facts& facts) {
    const Version cuda = cuda_of_driver(Version(facts.image.compat.driver));
    for (Target& target : facts.targets) {
        if (cuda && compat_use(facts.image.compat, target) == CompatUse::works)
            target.cuda = cuda.text();
    }
}

Version host_cuda(const ContainerImage& image, const Target& target) {
    return compat_use(image.compat, target) == CompatUse::works ? cuda_of_driver(Version(target.driver))
                                                                : Version(target.cuda);
}

}  // namespace triage
