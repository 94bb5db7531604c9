#include "core/base/paths.h"
#include "core/collect/inputs/opener.h"

namespace triage {
namespace {

bool claims(const Sniff& sniff) {
    return sniff.content == Content::text && paths::has_extension(sniff.path, ".cl");
}

Subject open(const Sniff& sniff, const Progress& /*progress*/) {
    return {.kind = Subject::Kind::kernel_source, .path = sniff.path};
}

}  // namespace

/// An OpenCL source, which the drivers build later.
extern const Opener kernel_source_opener{claims, open};

}  // namespace triage
