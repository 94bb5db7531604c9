#include <algorithm>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/base/unicode.h"
#include "core/knowledge/log_patterns.h"
#include "core/rules/log/log_refinements.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

constexpr std::size_t most_consequences = 20;

/// Of a long line, the part around the column.
Evidence quote(const Report& report, int line, int column = 0) {
    constexpr std::size_t longest = 240;
    constexpr int lead = 40;
    const LogLine* found =
        find_first(report.log.excerpt, [line](const LogLine& candidate) { return candidate.number == line; });
    std::string_view text = found != nullptr ? trim(found->text) : "";
    const std::size_t skipped = text.size() > longest && column > 2 * lead
                                    ? utf8_prefix(text, static_cast<std::size_t>(column - lead)).size()
                                    : 0;
    text.remove_prefix(skipped);
    const std::string shown =
        (skipped > 0 ? "…" : "") + std::string(utf8_prefix(text, longest)) + (text.size() > longest ? "…" : "");
    return {{"evidence.log-line", {{"line", std::to_string(line)}, {"text", shown}}}, line};
}

/// What a signature captured, under the names and in the forms that findings use.
Values captured_values(const LogFact& error) {
    Values values = error.values;
    for (auto& [name, value] : values) {
        if (name.ends_with("_bytes"))
            value = std::to_string(parse_integer(value).value_or(0));
    }
    if (const std::string path = value_of(values, "library"); paths::name(path) != path) {
        values["path"] = path;
        values["library"] = paths::name(path);
    }
    if (values.contains("importer"))
        values["importer"] = std::string(paths::name(values["importer"]));
    return values;
}

Finding plain_finding(const Report& report, const LogFact& error, Severity severity) {
    const bool only_a_symptom = log_weight(error) == LogWeight::symptom;
    Finding finding = make_finding(error.name, severity, only_a_symptom ? Confidence::suspected : Confidence::derived,
                                   captured_values(error));
    finding.values.erase("weight");
    finding.count = error.count;
    finding.evidence.push_back(quote(report, error.line, error.column));
    return finding;
}

/// A message that explains others wins; then the earliest of the most specific; then the one that says most.
const LogFact* first_cause(const std::vector<const LogFact*>& errors) {
    const auto rank = [](const LogFact* error) {
        return std::pair(-static_cast<int>(log_weight(*error)), error->order);
    };
    const LogFact* first = *std::min_element(errors.begin(), errors.end(),
                                             [&](const LogFact* a, const LogFact* b) { return rank(a) < rank(b); });
    const auto fuller = find_first(errors, [first](const LogFact* other) {
        return before(other->name, "/") == before(first->name, "/") && other->values.size() > first->values.size() &&
               first->values.size() == 1;
    });
    return fuller != nullptr ? *fuller : first;
}

void add_context(Finding& finding, const Report& report, const LogContext& context) {
    const std::vector<LogContext::NamedGpu> gpus = context.gpus();
    std::vector<int> lines;
    if (!gpus.empty() && finding.id.starts_with("cuda."))
        lines.push_back(gpus.front().line);
    for (const char* name : {"driver", "image-list", "build-cuda", "nvcc", "stated-cuda", "cudnn-version"}) {
        if (const LogFact* fact = context.fact(name);
            fact != nullptr && lines.size() < 4 && fact->line != finding.evidence.front().line)
            add_unique(lines, fact->line);
    }
    for (const int line : lines)
        finding.evidence.push_back(quote(report, line));
    // Notes about one framework: "note/<finding id>/<sentence>".
    for (const LogFact& fact : report.log.facts) {
        const Message note{"note." + std::string(after(fact.name, "note/" + finding.id + "/"))};
        if (note.key != "note." &&
            !any_of(finding.remarks, [&note](const Message& remark) { return remark.key == note.key; }))
            finding.remarks.push_back(note);
    }
    if (!report.log.local_paths.empty())
        finding.remarks.push_back({"remark.path-exists", {{"local_path", report.log.local_paths.front()}}});
}

Finding diagnose(const Report& report, const LogContext& context, const std::vector<const LogFact*>& errors) {
    const LogFact* first = first_cause(errors);
    Finding finding = plain_finding(report, *first, Severity::error);
    if (context.says("rocm") && finding.id.starts_with("cud") && context.gpus().empty()) {
        set_kind(finding, finding.id == "cuda.out-of-memory" ? "rocm.error/out-of-memory" : "rocm.error");
    } else if (!finding.id.starts_with("rocm.")) {
        add_values(finding, target_values(context.target()));
        refine(finding, context);
    }
    add_context(finding, report, context);
    for (const LogFact* error : errors) {
        if (error == first || finding.consequences.size() >= most_consequences)
            continue;
        if (error->name == first->name && error->values.size() <= 1)
            finding.count += error->line == first->line ? 0 : error->count;
        else
            finding.consequences.push_back(plain_finding(report, *error, Severity::error));
    }
    return finding;
}

}  // namespace

Findings log_causes(const Report& report) {
    const LogContext context(report);
    std::vector<const LogFact*> errors;
    Findings findings;
    const LogFact* elsewhere = nullptr;
    for (const LogFact& error : report.log.errors) {
        if (const std::string condition = log_condition(error); !condition.empty() && !context.says(condition))
            continue;
        if (log_weight(error) > LogWeight::elsewhere)
            errors.push_back(&error);
        else if (log_weight(error) == LogWeight::elsewhere)
            elsewhere = elsewhere == nullptr ? &error : elsewhere;
        else if (!any_of(findings, [&error](const Finding& noise) { return kind_of(noise) == error.name; }))
            findings.push_back(plain_finding(report, error, Severity::info));
    }
    if (!errors.empty()) {
        findings.insert(findings.begin(), diagnose(report, context, errors));
        return findings;
    }
    Finding calm = elsewhere != nullptr ? plain_finding(report, *elsewhere, Severity::info)
                                        : make_finding("log.no-gpu-fault", Severity::info, Confidence::derived);
    add_values(calm, target_values(context.target()));
    findings.insert(findings.begin(), std::move(calm));
    return findings;
}

}  // namespace triage
