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

/// A number past every enum's own, which stands for this name from now on.
std::size_t foreign_index(std::string_view name);
inline constexpr std::size_t first_foreign_index = 1000;

/// False for a value that a later release wrote.
template <class Enum>
bool is_known(Enum value) {
    return static_cast<std::size_t>(value) < first_foreign_index;
}

template <class Enum>
std::string name_of(Enum value) {
    return enumerator_name(enumerator_list(value), static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view name) {
    const auto index = enumerator_index(enumerator_list(Enum{}), name);
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

/// A name that this release does not know becomes a value of its own, whose name_of gives it back.
template <class Enum>
Enum enum_keeping(std::string_view name) {
    const auto known = enum_named<Enum>(name);
    return known ? *known : static_cast<Enum>(foreign_index(name));
}

}  // namespace triage
