#include "core/formats/log/log_json.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/containers.h"
#include "core/base/text.h"

namespace triage {
namespace {

using JsonRecord = nlohmann::ordered_json;

/// A value that is nested deeper is dropped, so that no input can exhaust the stack.
JsonRecord parsed(std::string_view text) {
    constexpr int deepest = 12;
    return JsonRecord::parse(
        text, [](int depth, JsonRecord::parse_event_t, const JsonRecord&) { return depth <= deepest; }, false);
}

void add_lines(std::string& text, std::string_view lines) {
    text.append(lines).append(lines.ends_with('\n') ? "" : "\n");
}

/// The message, and any other field that holds sentences. A time, a host or a stream's name has at most one space.
void add_messages(std::string& text, const std::string& key, const JsonRecord& value) {
    if (value.is_structured()) {
        for (const auto& item : value.items())
            add_messages(text, value.is_object() ? lower(item.key()) : key, item.value());
    } else if (value.is_string()) {
        const auto& words = value.get_ref<const std::string&>();
        if (has(std::array{"log", "message", "msg", "text", "textpayload", "event", "error", "line"}, key) ||
            (!key.starts_with('_') && std::count(words.begin(), words.end(), ' ') > 1))
            add_lines(text, words);
    }
}

/// Only a warning is worth keeping: a relay labels all its lines as information or as errors.
bool is_warning_record(const JsonRecord& record) {
    return any_of(std::array{"level", "levelname", "severity"}, [&record](const char* key) {
        return record.contains(key) && record[key].is_string() &&
               lower(record[key].get<std::string>()).starts_with("warn");
    });
}

/// nbformat lets a text be one string, or a list of its lines. Those of a traceback lack their line ends.
void add_output(std::string& text, const JsonRecord& lines, std::string_view separator) {
    std::string joined;
    for (const JsonRecord& line : lines)
        joined.append(line.is_string() ? line.get<std::string>() : "").append(separator);
    if (!joined.empty())
        add_lines(text, joined);
}

const JsonRecord& member(const JsonRecord& object, const char* key) {
    static const JsonRecord none;
    return object.contains(key) ? object[key] : none;
}

}  // namespace

std::optional<std::string> message_in_json(std::string_view line) {
    line = trim(line);
    // One line of a notebook, or of other JSON that was printed with indents.
    if (line.starts_with('"') && (line.ends_with("\\n\",") || line.ends_with("\\n\"") || contains(line, "\\u001b"))) {
        const JsonRecord text = parsed(line.substr(0, line.rfind('"') + 1));
        return text.is_string() ? std::optional(text.get<std::string>()) : std::nullopt;
    }
    const std::size_t start = line.ends_with('}') ? line.find("{\"") : std::string_view::npos;
    const JsonRecord record = start != std::string_view::npos ? parsed(line.substr(start)) : JsonRecord();
    std::string text;
    if (record.is_object())
        add_messages(text, "", record);
    if (text.empty())
        return std::nullopt;
    return std::string(line.substr(0, start)) + (is_warning_record(record) ? "[WARNING] " : "") + text;
}

bool starts_like_notebook(std::string_view text) {
    static const RE2 opening(R"re(^\s*\{\s*"(?:cells|nbformat|nbformat_minor|metadata)"\s*:)re", RE2::Latin1);
    return trim(text).starts_with('{') && RE2::PartialMatch({text.data(), text.size()}, opening);
}

std::optional<std::string> notebook_output(std::string_view text) {
    const JsonRecord notebook = parsed(text);
    if (!member(notebook, "cells").is_array())
        return std::nullopt;
    std::string output;
    for (const JsonRecord& cell : notebook["cells"]) {
        for (const JsonRecord& result : member(cell, "outputs")) {
            add_output(output, member(result, "text"), "");
            add_output(output, member(member(result, "data"), "text/plain"), "");
            add_output(output, member(result, "traceback"), "\n");
            const JsonRecord& name = member(result, "ename");
            const JsonRecord& value = member(result, "evalue");
            if (name.is_string() && value.is_string() && !contains(output, before(value.get<std::string>(), "\n")))
                add_lines(output, name.get<std::string>() + ": " + value.get<std::string>());
        }
    }
    return output;
}

}  // namespace triage
