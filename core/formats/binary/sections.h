#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace triage {

struct Section {
    std::string name;
    std::uint64_t address = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;  ///< In the file.

    bool reaches_past(std::uint64_t file_size) const {
        return size > 0 && (offset > file_size || size > file_size - offset);
    }
};

/// A download that was given its full size first, and then broke off, ends in zeros.
bool is_all_zeros(std::string_view bytes);

const Section* section_named(const std::vector<Section>& sections, std::string_view name);

/// The rest of the section that holds an address, from there on. Throws FormatError, naming `part`.
Section section_from(const std::vector<Section>& sections, std::uint64_t address, const char* part);

}  // namespace triage
