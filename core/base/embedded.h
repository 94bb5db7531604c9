#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/base/text.h"

namespace triage {

struct EmbeddedFile {
    std::string_view name;
    std::string_view bytes;
};

/// The files under resources/, compiled in. The build generates the definition.
std::span<const EmbeddedFile> embedded_files();

/// Empty if there is no such file.
std::string_view embedded(std::string_view name);

/// The rows of tables/NAME.tsv, without comments, each padded to `columns` cells.
std::vector<Strings> embedded_table(std::string_view name, std::size_t columns);

}  // namespace triage
