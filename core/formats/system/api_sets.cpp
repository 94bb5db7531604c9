#include "core/formats/system/api_sets.h"

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

// Microsoft publishes no layout; the names are those of its debug symbols, API_SET_NAMESPACE and the two below.
// Offsets count from the section's start. Names are UTF-16 without an end mark, and their lengths are in bytes.
namespace schema {
constexpr std::size_t Version = 0, Count = 12, EntryOffset = 16;
constexpr std::uint32_t windows_10 = 6;
}  // namespace schema

/// API_SET_NAMESPACE_ENTRY, one for each API set. HashedLength leaves out the last number of the name.
namespace api_set {
constexpr std::size_t NameOffset = 4, HashedLength = 12, ValueOffset = 16, ValueCount = 20, size = 24;
}

/// API_SET_VALUE_ENTRY: the DLL that hosts a set. The first is the default, and others hold for one importer each.
namespace host_entry {
constexpr std::size_t NameOffset = 4, NameLength = 8, ValueOffset = 12, ValueLength = 16, size = 20;
}

constexpr std::uint32_t most_sets = 16384;
constexpr std::uint32_t most_hosts = 16;
constexpr std::uint32_t longest_api_set_name = 512;

}  // namespace

bool is_api_set_name(std::string_view lower_case_name) {
    return lower_case_name.starts_with("api-") || lower_case_name.starts_with("ext-");
}

ApiSets::ApiSets(std::string_view section) {
    const ByteView view(section, ".apiset");
    const auto text = [&view](std::uint32_t at, std::uint32_t size) {
        return lower(utf16_to_utf8(view.slice(at, std::min(size, longest_api_set_name)).bytes()));
    };
    try {
        if (view.u32(schema::Version) != schema::windows_10)
            return;
        for (std::uint64_t i = 0; i < std::min(view.u32(schema::Count), most_sets); ++i) {
            const ByteView entry = view.slice(view.u32(schema::EntryOffset) + api_set::size * i, api_set::size);
            Values& hosts = hosts_[text(entry.u32(api_set::NameOffset), entry.u32(api_set::HashedLength))];
            for (std::uint64_t k = 0; k < std::min(entry.u32(api_set::ValueCount), most_hosts); ++k) {
                using namespace host_entry;
                const ByteView value = view.slice(entry.u32(api_set::ValueOffset) + size * k, size);
                const std::string importer = k == 0 ? "" : text(value.u32(NameOffset), value.u32(NameLength));
                hosts[importer] = text(value.u32(ValueOffset), value.u32(ValueLength));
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
