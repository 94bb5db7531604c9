#include "core/formats/binary/sections.h"

#include "core/base/bytes.h"
#include "core/base/containers.h"

namespace triage {

bool is_all_zeros(std::string_view bytes) {
    return !bytes.empty() && bytes.find_first_not_of('\0') == std::string_view::npos;
}

const Section* section_named(const std::vector<Section>& sections, std::string_view name) {
    return find_first(sections, [name](const Section& section) { return section.name == name; });
}

Section section_from(const std::vector<Section>& sections, std::uint64_t address, const char* part) {
    for (const Section& section : sections) {
        if (const std::uint64_t skipped = address - section.address;
            address >= section.address && skipped < section.size)
            return {.address = address, .offset = section.offset + skipped, .size = section.size - skipped};
    }
    throw FormatError(part, address);
}

}  // namespace triage
