#include "app/mcp/tools.h"

#include "core/base/containers.h"
#include "core/base/unicode.h"
#include "core/engine/jobs.h"
#include "core/model/json.h"
#include "core/os/system.h"
#include "core/present/brief.h"

namespace triage {
namespace {

using McpJson = nlohmann::json;

constexpr std::size_t most_reports_kept = 8;
constexpr std::size_t most_findings_told = 5;

std::string told(const std::string& key, const Values& values = {}) {
    return say(Language::english, "mcp." + key, values);
}

std::string argument_name(const OptionSpec& option) {
    return replace_all(lower(option.name.substr(option.name.find_first_not_of('-'))), "-", "_");
}

/// Of those that stand before any command.
Strings shared_options_of(const std::string& command) {
    Strings names{"--timeout"};
    if (command == "inspect")
        append(names, {"--quick", "--require"});
    if (command == "inspect" || command == "conv")
        append(names, {"--cudnn", "--libraries-from"});
    const std::optional<ReportKind> kind = enum_named<ReportKind>(command);
    if (kind && job_spec(*kind).takes_target)
        append(names, {"--gpu", "--driver", "--machine", "--cpu", "--glibc"});
    if (kind && job_spec(*kind).reads_files)
        names.emplace_back("--root");
    return names;
}

McpJson typed(const char* type, const std::string& description = {}) {
    McpJson schema{{"type", type}};
    if (type == std::string_view("array"))
        schema["items"] = {{"type", "string"}};
    if (!description.empty())
        schema["description"] = description;
    return schema;
}

McpJson object_of(const McpJson& properties, const Strings& required) {
    return {{"type", "object"}, {"properties", properties}, {"required", required}};
}

McpJson input_schema(const std::string& name, const CommandSpec& spec) {
    McpJson properties{{"environment", typed("object", told("environment"))}};
    properties["environment"]["additionalProperties"] = typed("string");
    Strings required;
    for (const OptionSpec& option : spec.options) {
        properties[argument_name(option)] = typed(option.is_switch ? "boolean"
                                                  : option.repeats ? "array"
                                                                   : "string",
                                                  option.description.empty() ? told("path") : option.description);
        if (option.is_required && name != "explain")
            required.push_back(argument_name(option));
    }
    if (name == "explain")
        properties["text"] = typed("string", told("text"));
    if (name == "run") {
        properties["command"] = typed("array", told("command"));
        properties["folder"] = typed("string", told("folder"));
        required.emplace_back("command");
    }
    McpJson schema = object_of(properties, required);
    schema["additionalProperties"] = false;
    return schema;
}

McpJson answer_schema() {
    const McpJson objects{{"type", "array"}, {"items", typed("object")}};
    return object_of({{"status", {{"enum", {"ok", "info", "unknown", "warning", "error"}}}},
                      {"answer", typed("string")},
                      {"variables", typed("string", told("whose-variables"))},
                      {"findings", objects},
                      {"steps", objects},
                      {"facts", typed("string", told("facts"))},
                      {"result", typed("integer")},
                      {"parts", typed("array", told("parts"))}},
                     {"status", "answer", "variables", "findings", "steps", "facts", "result", "parts"});
}

/// Nearly any other variable can name a library or a program, which a probe would then load or start.
bool chooses_no_code(const std::string& name) {
    return glob_match_any({"*_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_*JIT", "HSA_OVERRIDE_GFX_VERSION",
                           "ZE_AFFINITY_MASK", "VIRTUAL_ENV", "CONDA_PREFIX"},
                          name);
}

bool simulates_loads(const std::string& tool) {
    return tool == "check" || tool == "explain";
}

/// A client may send a number where a word is meant.
std::string word_of(const McpJson& value) {
    if (value.is_structured() || value.is_null() ||
        (value.is_string() && contains(value.get<std::string>(), {"\0", 1})))
        throw Failure("error.mcp-argument", {{"name", std::string(utf8_prefix(value.dump(), 80))}});
    return value.is_string() ? value.get<std::string>() : value.dump();
}

void add_option(const OptionSpec& option, const McpJson& value, Strings& arguments) {
    if (option.is_switch) {
        if (value == true)
            arguments.push_back(option.name);
        return;
    }
    for (const McpJson& each : value.is_array() ? value : McpJson::array({value})) {
        // It would be read as an option, or as standard input.
        if (word_of(each).starts_with('-'))
            throw Failure("error.mcp-argument", {{"name", word_of(each)}});
        if (option.name.starts_with('-'))
            arguments.push_back(option.name);
        arguments.push_back(word_of(each));
    }
}

}  // namespace

Tools::Tools(bool allows_run) : allows_run_(allows_run) {
    const std::map<std::string, CommandSpec> specs = command_specs();
    Strings names{"inspect", "check", "explain", "advise", "changes", "conv", "diff", "show"};
    // These have code run that the caller chooses.
    const Strings running{"--import", "--cudnn", "--libraries-from"};
    if (allows_run)
        names.emplace_back("run");
    for (const std::string& name : names) {
        CommandSpec spec = specs.at(name);
        std::ranges::copy_if(specs.at("").options, std::back_inserter(spec.options),
                             [&name](const OptionSpec& each) { return has(shared_options_of(name), each.name); });
        std::erase_if(spec.options, [&](const OptionSpec& each) {
            return each.name == "--help" || (!allows_run && has(running, each.name));
        });
        tools_.push_back({name, std::move(spec)});
    }
}

McpJson Tools::list() const {
    McpJson all = McpJson::array();
    const auto add = [&all](const std::string& name, const std::string& description, const McpJson& input,
                            const McpJson& output, bool only_reads) {
        all.push_back({{"name", name},
                       {"description", description},
                       {"inputSchema", input},
                       {"outputSchema", output},
                       {"annotations",
                        {{"readOnlyHint", only_reads},
                         {"destructiveHint", !only_reads},
                         {"idempotentHint", only_reads},
                         {"openWorldHint", !only_reads}}}});
    };
    for (const Tool& tool : tools_)
        add(tool.name, tool.spec.description, input_schema(tool.name, tool.spec), answer_schema(),
            !allows_run_ || !has(Strings{"run", "check", "inspect", "conv"}, tool.name));
    add("more", told("more"),
        object_of({{"result", typed("integer")}, {"part", typed("string")}, {"offset", typed("integer")}},
                  {"result", "part"}),
        object_of({{"text", typed("string", told("facts"))}, {"next_offset", typed("integer")}}, {"text"}), true);
    return all;
}

bool Tools::offers(const std::string& name) const {
    return name == "more" || any_of(tools_, [&name](const Tool& each) { return each.name == name; });
}

ChildJob Tools::job_for(const Tool& tool, const McpJson& arguments) const {
    ChildJob job{.arguments = {tool.name}, .variables = os::environment()};
    const McpJson known = input_schema(tool.name, tool.spec).at("properties");
    for (const auto& [name, value] : arguments.items()) {
        if (!known.contains(name) || (name == "environment" && !value.is_object()))
            throw Failure("error.mcp-argument", {{"name", name}});
    }
    const McpJson variables = arguments.value("environment", McpJson::object());
    for (const auto& [name, value] : variables.items()) {
        if (name.empty() || contains(name, "="))
            throw Failure("error.mcp-argument", {{"name", name}});
        if (allows_run_ || chooses_no_code(name))
            job.variables[os::is_windows ? upper(name) : name] = word_of(value);
        else if (simulates_loads(tool.name))
            job.arguments.push_back("--env=" + name + "=" + word_of(value));
    }
    for (const OptionSpec& option : tool.spec.options) {
        if (arguments.contains(argument_name(option)))
            add_option(option, arguments.at(argument_name(option)), job.arguments);
    }
    if (arguments.contains("text")) {
        job.text = arguments.at("text").is_string() ? arguments.at("text").get<std::string>() : "";
        job.arguments.emplace_back("-");
    }
    if (tool.name == "run") {
        job.folder = word_of(arguments.value("folder", McpJson("")));
        job.arguments.emplace_back("--");
        for (const McpJson& word : arguments.value("command", McpJson::array()))
            job.arguments.push_back(word_of(word));
    }
    return job;
}

McpJson Tools::answer_for(Report report, const std::string& variables) {
    Report shown = shared_report(report, Language::english, false);
    const Document document = make_document(shown, Language::english, false);
    McpJson answer{
        {"status", name_of(document.status)}, {"answer", document.headline}, {"variables", variables},
        {"findings", McpJson::array()},       {"steps", McpJson::array()},   {"facts", to_brief(shown, document)},
        {"parts", McpJson::array()}};
    for (const Chapter& chapter : document.chapters)
        answer["parts"].push_back(chapter.id);
    for (const Finding& finding : shown.findings) {
        if (answer["findings"].size() < most_findings_told)
            answer["findings"].push_back({{"id", finding.id},
                                          {"severity", name_of(finding.severity)},
                                          {"confidence", name_of(finding.confidence)},
                                          {"title", finding.title}});
    }
    const bool has_fix = !shown.findings.empty() && !shown.findings.front().fixes.empty();
    for (const Step& step :
         has_fix&& shown.plan.steps.empty() ? shown.findings.front().fixes.front().steps : shown.plan.steps)
        answer["steps"].push_back(McpJson::parse(to_json(step)));
    const std::lock_guard lock(mutex_);
    reports_.emplace_back(++count_, std::make_shared<const Report>(std::move(report)));
    if (reports_.size() > most_reports_kept)
        reports_.pop_front();
    answer["result"] = count_;
    return answer;
}

McpJson Tools::more_of(const McpJson& arguments) {
    std::shared_ptr<const Report> report;
    {
        const std::lock_guard lock(mutex_);
        for (const auto& [number, each] : reports_)
            report = arguments.value("result", McpJson()) == number ? each : report;
    }
    if (!report)
        throw Failure("error.mcp-result");
    const std::string part = word_of(arguments.value("part", McpJson()));
    const Document document =
        make_document(shared_report(*report, Language::english, part == "log"), Language::english);
    const Chapter* chapter = find_first(document.chapters, [&part](const Chapter& each) { return each.id == part; });
    if (chapter == nullptr)
        throw Failure("error.mcp-argument", {{"name", part}});
    const Strings lines = lines_of(*chapter);
    std::string text;
    auto next = static_cast<std::size_t>(to_int(word_of(arguments.value("offset", McpJson(0)))));
    for (; next < lines.size() && (text.empty() || text.size() + lines[next].size() < longest_brief); ++next)
        text.append(utf8_prefix(lines[next], longest_brief)).append("\n");
    McpJson answer{{"text", as_quoted_data(text)}};
    if (next < lines.size())
        answer["next_offset"] = next;
    return answer;
}

McpJson Tools::call(const std::string& name, const McpJson& arguments,
                    const std::function<void(const std::string&)>& tell_stage, const Progress& progress) {
    const Tool* tool = find_first(tools_, [&name](const Tool& each) { return each.name == name; });
    if (tool == nullptr)
        return more_of(arguments);
    const ChildJob job = job_for(*tool, arguments);
    Strings given;
    Strings withheld;
    const McpJson variables = arguments.value("environment", McpJson::object());
    for (const auto& [variable, value] : variables.items())
        (allows_run_ || chooses_no_code(variable) ? given : withheld).push_back(variable);
    std::string whose = told("variables", {{"given", join(given, ", ")}});
    if (!withheld.empty())
        whose +=
            " " + told(simulates_loads(name) ? "only-simulated" : "not-applied", {{"names", join(withheld, ", ")}});
    return answer_for(run_job_in_child(job, tell_stage, progress), whose);
}

}  // namespace triage
