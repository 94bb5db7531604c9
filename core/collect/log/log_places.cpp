#include "core/collect/log/log_places.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/formats/log/log_prefixes.h"
#include "core/knowledge/packages.h"

namespace triage {
namespace {

/// "user@host:~$ python a.py", or "C:\app>run.bat".
bool is_prompt(std::string_view text) {
    text = trim(text.starts_with('(') ? after(text, ") ") : text);
    const std::string_view first = before(text, " ");
    return (contains(first, "@") && (first.ends_with('$') || first.ends_with('#')) && first != text) ||
           (paths::has_drive(paths::with_slashes(first)) && !after(first, ">").empty() && after(first, ">") != "pause");
}

}  // namespace

Sighting sighting_of(const Log& log, const LogFact& fact) {
    Sighting seen{Source::log, fact.line, fact.column, fact.order, 0, fact.tone};
    bool is_chained = false;
    for (const LogLine& line : log.excerpt) {
        if (line.number > fact.line)
            break;
        if (is_prompt(without_known_prefixes(line.text)) ||
            (contains(line.text, "Traceback (most recent call last)") && !is_chained))
            ++seen.episode;
        is_chained = contains(line.text, "above exception");
    }
    return seen;
}

std::string failing_module(const Log& log, int line) {
    constexpr int most_lines = 10;
    std::string found;
    for (const LogLine& each : log.excerpt) {
        const std::string path =
            paths::with_slashes(each.text.substr(std::min(each.text.rfind("-packages"), each.text.size())));
        const Strings parts = words(after(path, "-packages/"), "/.\"', ");
        if (each.number <= line && each.number >= line - most_lines && !parts.empty() &&
            !any_of(extension_host().loader_files,
                    [&path](const std::string& file) { return contains(path, "/" + file); }) &&
            parts.front() != "importlib")
            found = parts.front();
    }
    return found;
}

}  // namespace triage
