#include "core/engine/request.h"

#include "core/base/containers.h"
#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/collect/python/python_context.h"
#include "core/formats/binary/binary.h"
#include "core/model/json.h"
#include "core/os/files.h"
#include "core/probe/convolution_reference.h"

namespace triage {

Request request_for(const std::string& path) {
    Request request{.kind = ReportKind::check, .paths = {path}};
    // Whatever cannot be read is left to the check, which says why.
    const std::string start = os::read_text(path, 8192).value_or("");
    if (identify(MemorySource(start)) != Content::text || paths::has_extension(path, ".cl") || has_library_name(path))
        return request;
    request.saved_report = looks_like_report(decode_text(start));
    request.kind = ReportKind::explain;
    return request;
}

Strings convolution_choices(std::string_view setting) {
    const std::map<std::string_view, Strings> choices{{"type", convolution_types},
                                                      {"layout", convolution_layouts},
                                                      {"direction", convolution_directions},
                                                      {"activation", convolution_activations}};
    return value_of(choices, setting);
}

}  // namespace triage
