#include "core/base/enum_names.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/base/text.h"

namespace triage {

namespace {

struct ForeignNames {
    std::mutex mutex;
    Strings names;
    std::map<std::string, std::size_t, std::less<>> places;
};

ForeignNames& foreign_names() {
    static ForeignNames all;
    return all;
}

}  // namespace

std::size_t foreign_index(std::string_view name) {
    ForeignNames& foreign = foreign_names();
    const std::lock_guard lock(foreign.mutex);
    const auto [entry, is_new] = foreign.places.emplace(name, foreign.names.size());
    if (is_new)
        foreign.names.emplace_back(name);
    return first_foreign_index + entry->second;
}

std::string enumerator_name(std::string_view list, std::size_t index) {
    if (index >= first_foreign_index) {
        const std::lock_guard lock(foreign_names().mutex);
        return foreign_names().names.at(index - first_foreign_index);
    }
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
