#include "core/base/embedded.h"

namespace triage {

std::string_view embedded(std::string_view name) {
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.name == name)
            return file.bytes;
    }
    return {};
}

std::vector<Strings> embedded_table(std::string_view name, std::size_t columns) {
    std::vector<Strings> rows;
    for (const std::string& line : split(embedded("tables/" + std::string(name) + ".tsv"), "\r\n")) {
        if (!line.empty() && !line.starts_with('#'))
            rows.emplace_back(split(line, "\t")).resize(columns);
    }
    return rows;
}

}  // namespace triage
