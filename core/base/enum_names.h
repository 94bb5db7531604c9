#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// Declares an enum whose enumerators have names in JSON and in catalogue keys: `timed_out` is "timed-out".
#define TRIAGE_ENUM(Name, ...)                         \
    enum class Name { __VA_ARGS__ };                   \
    constexpr std::string_view enumerator_list(Name) { \
        return #__VA_ARGS__;                           \
    }

namespace triage {

std::string enumerator_name(std::string_view list, std::size_t index);
std::optional<std::size_t> enumerator_index(std::string_view list, std::string_view name);

template <class Enum>
std::string name_of(Enum value) {
    return enumerator_name(enumerator_list(value), static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view name) {
    const auto index = enumerator_index(enumerator_list(Enum{}), name);
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

}  // namespace triage
