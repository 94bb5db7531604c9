#include "core/base/enum_names.h"

#include <algorithm>

#include "core/base/text.h"

namespace triage {

std::string enumerator_name(std::string_view list, std::size_t index) {
    for (; index > 0; --index) {
        const std::size_t comma = list.find(',');
        if (comma == std::string_view::npos)
            return {};
        list.remove_prefix(comma + 1);
    }
    std::string name(trim(before(list, ",")));
    std::replace(name.begin(), name.end(), '_', '-');
    return name;
}

std::optional<std::size_t> enumerator_index(std::string_view list, std::string_view name) {
    const auto count = static_cast<std::size_t>(std::count(list.begin(), list.end(), ',')) + 1;
    for (std::size_t index = 0; index < count; ++index) {
        if (enumerator_name(list, index) == name)
            return index;
    }
    return std::nullopt;
}

}  // namespace triage
