#include "core/formats/python/requirements_file.h"

#include <re2/re2.h>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/formats/python/direct_url.h"

namespace triage {
namespace {

/// Those of Python's splitlines().
Strings physical_lines(std::string_view text) {
    std::string plain = replace_all(replace_all(text, "\r\n", "\n"), "\u00A0", " ");
    for (const char* line_break : {"\xC2\x85", "\u2028", "\u2029"})
        plain = replace_all(plain, line_break, "\n");
    return split(plain, "\n\r\v\f\x1C\x1D\x1E");
}

std::string_view without_comment(std::string_view line) {
    std::size_t at = line.find('#');
    while (at != std::string_view::npos && at > 0 && !is_space(line[at - 1]))
        at = line.find('#', at + 1);
    return trim(line.substr(0, at));
}

/// One that is not set stays as it is.
std::string with_variables(std::string_view line, const Values& environment) {
    std::string filled;
    while (contains(after(line, "${"), "}")) {
        const std::string name(before(after(line, "${"), "}"));
        const std::string value = name == upper(name) ? value_of(environment, name) : "";
        filled.append(before(line, "${")).append(value.empty() ? "${" + name + "}" : value);
        line = after(after(line, "${"), "}");
    }
    return filled.append(line);
}

/// As Python's shlex does, on Windows too. Nothing if a quote is left open.
std::optional<Strings> option_words(std::string_view text) {
    Strings found;
    bool in_word = false;
    char quote = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool parts_words = quote == 0 && is_space(c);
        if (!std::exchange(in_word, !parts_words) && !parts_words)
            found.emplace_back();
        const std::string_view next = text.substr(i + 1, 1);
        if (c == '\\' && !next.empty() && (quote == 0 || (quote == '"' && contains("\"\\", next))))
            found.back() += text[++i];
        else if (quote == 0 ? c == '"' || c == '\'' : c == quote)
            quote = quote == 0 ? c : '\0';
        else if (!parts_words)
            found.back() += c;
    }
    return quote == 0 ? std::optional(found) : std::nullopt;
}

/// With "=" behind one that takes a value. Any start of a long option will do that no other shares.
std::string option_named(std::string_view word) {
    static const Values short_names{{"-r", "--requirement="}, {"-c", "--constraint="}, {"-e", "--editable="},
                                    {"-i", "--index-url="},   {"-f", "--find-links="}, {"-C", "--config-settings="}};
    static const Strings long_names = words(
        "--requirement= --constraint= --editable= --index-url= --pypi-url= --extra-index-url= --find-links= --no-index "
        "--no-binary= --only-binary= --prefer-binary --require-hashes --pre --trusted-host= --use-feature= --hash= "
        "--global-option= --config-settings=");
    if (!word.starts_with("--"))
        return value_of(short_names, word.substr(0, 2));
    Strings matches;
    for (const std::string& name : long_names) {
        if (before(name, "=") == before(word, "="))
            return name;
        if (name.starts_with(before(word, "=")))
            matches.push_back(name);
    }
    return matches.size() == 1 ? matches.front() : "";
}

bool read_options(std::string_view text, RequirementLine& line) {
    const std::optional<Strings> given = option_words(text);
    for (std::size_t i = 0; given && i < given->size(); ++i) {
        const std::string& word = (*given)[i];
        if (!word.starts_with('-'))
            continue;
        const std::string name = replace_all(option_named(word), "--pypi-url", "--index-url");
        const bool is_long = word.starts_with("--");
        const bool has_value = is_long ? contains(word, "=") : word.size() > 2;
        const bool takes_next = name.ends_with('=') && !has_value;
        if (name.empty() || (has_value && !name.ends_with('=')) || (takes_next && i + 1 == given->size()))
            return false;
        const std::string_view attached = is_long ? after(word, "=") : std::string_view(word).substr(2);
        line.options.emplace_back(before(name, "="), takes_next ? std::string_view((*given)[++i]) : attached);
    }
    return given.has_value();
}

bool is_place(std::string_view text) {
    static const RE2 form(R"((?i)(?:[a-z+]+://|file:)\S+|(?:\.|[a-z]:[/\\]|[\w.~-]*[/\\])[^:<>=]*|)"
                          R"([\w.+-]+\.(?:whl|zip|tgz|tar(?:\.\w+)?)(?:\[.*\])?)");
    return RE2::FullMatch(std::string(text), form);
}

/// A path or URL in a requirement's place. Only a wheel's name or "#egg=" tells which package it is.
Requirement requirement_at(std::string_view text) {
    const std::string_view separator = contains(text, "://") ? "; " : ";";
    std::string url(trim(before(text, separator)));
    const Requirement conditional = parse_requirement("any;" + std::string(after(text, separator)));
    if (!is_place(url) || conditional.name.empty())
        return {};
    Requirement requirement = parse_requirement(before(after(url, "egg="), "&"));
    requirement.url = url.ends_with(']') ? url.substr(0, url.rfind('[')) : url;
    requirement.marker = conditional.marker;
    return requirement;
}

void read_requirement_line(const std::string& text, RequirementLine& line) {
    const std::size_t options = text.starts_with('-') ? 0 : std::min(text.find(" -"), text.size());
    line.understood = read_options(std::string_view(text).substr(options), line);
    const auto* editable = find_first(line.options, [](const auto& option) { return option.first == "--editable"; });
    if (!line.understood || (options == 0 && editable == nullptr))
        return;
    Requirement& requirement = line.requirement;
    const std::string wanted = options == 0 ? editable->second : text.substr(0, options);
    requirement = requirement_at(wanted);
    if (requirement.url.empty())
        requirement = parse_requirement(wanted);
    // After -e, a bare word is a folder.
    if (options == 0 && requirement.url.empty())
        requirement = {.url = wanted};
    if (const Strings wheel = wheel_name_parts(requirement.url); !wheel.empty()) {
        requirement.name = canonical_package_name(wheel[0]);
        requirement.specifier = "==" + wheel[1];
    }
    line.options.clear();
    line.understood = !requirement.name.empty() || !requirement.url.empty();
}

}  // namespace

Strings wheel_name_parts(std::string_view url) {
    const std::string name = unescape_url(paths::name(before(before(url, "#"), "?")));
    const Strings parts = name.ends_with(".whl") ? split(name.substr(0, name.rfind('.')), "-") : Strings();
    const bool is_wheel =
        (parts.size() == 5 || parts.size() == 6) && !parse_requirement(parts[0] + "==" + parts[1]).name.empty();
    return is_wheel ? parts : Strings();
}

std::vector<RequirementLine> parse_requirements_file(std::string_view text, const Values& environment) {
    std::vector<RequirementLine> lines;
    const Strings physical = physical_lines(text);
    for (std::size_t i = 0; i < physical.size(); ++i) {
        RequirementLine line{.number = static_cast<int>(i + 1)};
        std::string joined;
        for (; i < physical.size() && !trim(physical[i]).starts_with('#'); ++i) {
            joined += physical[i].substr(0, physical[i].find_last_not_of('\\') + 1);
            if (!physical[i].ends_with('\\'))
                break;
        }
        line.text = without_comment(joined);
        if (line.text.empty())
            continue;
        read_requirement_line(with_variables(line.text, environment), line);
        lines.push_back(std::move(line));
    }
    return lines;
}

}  // namespace triage
