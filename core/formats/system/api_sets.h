#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/failure.h"

namespace triage {

bool is_api_set_name(std::string_view lower_case_name);

/// The table that maps api-ms-win-* names to real DLLs: version 6, from Windows 10 on.
class ApiSets {
public:
    ApiSets() = default;
    /// Takes the .apiset section of apisetschema.dll. Another version, or a damaged one, is empty.
    explicit ApiSets(std::string_view section);

    bool empty() const { return hosts_.empty(); }
    /// Nothing if the schema lacks the name, and an empty host if this Windows does not implement it.
    std::optional<std::string> host(std::string_view name, std::string_view importer) const;

private:
    std::map<std::string, Values, std::less<>> hosts_;  ///< By importer; the default has none.
};

}  // namespace triage
