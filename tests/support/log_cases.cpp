#include "tests/support/log_cases.h"

#include "tests/support/harness.h"

namespace triage::test {

std::vector<LogCase> log_cases() {
    std::vector<LogCase> cases;
    for (const std::string& row : words(after(read_file(source_path("data/logs/expected.tsv")), "\n"), "\n")) {
        const Strings cells = split(row, "\t");
        cases.push_back(
            {cells[0], read_file(source_path("data/logs/" + cells[0])), words(cells[1], "|"), words(cells[2], ";")});
    }
    for (const std::string& row : words(read_file(source_path("data/log_cases.tsv")), "\n")) {
        if (const Strings cells = split(row, "\t"); !row.starts_with('#'))
            cases.push_back({cells.at(2), replace_all(cells[2], "\\n", "\n"), {cells[0]}, words(cells[1], ";")});
    }
    return cases;
}

}  // namespace triage::test
