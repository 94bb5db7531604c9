#include "core/formats/system/api_sets.h"

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace triage {

bool is_api_set_name(std::string_view lower_case_name) {
    return lower_case_name.starts_with("api-") || lower_case_name.starts_with("ext-");
}

ApiSets::ApiSets(std::string_view section) {
    const ByteView view(section, ".apiset");
    const auto text = [&view](std::uint32_t at, std::uint32_t size) {
        return lower(utf16_to_utf8(view.slice(at, std::min(size, 512U)).bytes()));
    };
    try {
        if (view.u32(0) != 6)
            return;
        for (std::uint64_t i = 0; i < std::min(view.u32(12), 16384U); ++i) {
            const ByteView entry = view.slice(view.u32(16) + 24 * i, 24);
            Values& hosts = hosts_[text(entry.u32(4), entry.u32(12))];
            for (std::uint64_t k = 0; k < std::min(entry.u32(20), 16U); ++k) {
                const ByteView value = view.slice(entry.u32(16) + 20 * k, 20);
                hosts[k == 0 ? "" : text(value.u32(4), value.u32(8))] = text(value.u32(12), value.u32(16));
            }
        }
    } catch (const FormatError&) {
        hosts_.clear();
    }
}

std::optional<std::string> ApiSets::host(std::string_view name, std::string_view importer) const {
    // The last number of a name does not count.
    const auto entry = hosts_.find(lower(name.substr(0, name.rfind('-'))));
    if (entry == hosts_.end())
        return std::nullopt;
    const auto special = entry->second.find(lower(importer));
    return special != entry->second.end() ? special->second : value_of(entry->second, "");
}

}  // namespace triage
