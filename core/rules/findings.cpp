#include "core/rules/findings.h"

#include "core/base/containers.h"
#include "core/base/embedded.h"

namespace triage {
namespace {

std::string quoted_for(Shell shell, const std::string& value) {
    if (shell == Shell::sh)
        return quote_sh(value);
    return shell == Shell::powershell ? quote_powershell(value) : value;
}

/// Nothing if a value is missing, or cannot be made safe for the shell.
std::optional<Command> fill_in(const Strings& row, const Values& values) {
    Command command{enum_named<Shell>(row[2]).value_or(Shell::any)};
    std::string_view rest = row[3];
    for (; contains(rest, "{"); rest = after(rest, "}")) {
        // No command can name a member of an archive, so the archive stands for it.
        const std::string value(before(value_of(values, before(after(rest, "{"), "}")), "!/"));
        if (value.empty() || value.starts_with('-') ||
            (command.shell != Shell::sh && command.shell != Shell::powershell && quote_sh(value) != value))
            return std::nullopt;
        command.text += std::string(before(rest, "{")) + quoted_for(command.shell, value);
    }
    command.text += rest;
    return command;
}

std::vector<Command> standard_commands(const Finding& finding, std::string_view purpose, Platform platform) {
    static const auto table = embedded_table("commands", 4);
    std::vector<Command> commands;
    for (const std::string& kind : {kind_of(finding), finding.id}) {
        for (const Strings& row : commands.empty() ? table : std::vector<Strings>()) {
            const auto command =
                row[1] == purpose && has(words(row[0]), kind) ? fill_in(row, finding.values) : std::nullopt;
            if (command &&
                (command->shell == Shell::any || (command->shell == Shell::sh) == (platform != Platform::windows)))
                commands.push_back(*command);
        }
    }
    return commands;
}

}  // namespace

Finding make_finding(std::string_view kind, Severity severity, Confidence confidence, Values values) {
    std::erase_if(values, [](const auto& value) { return value.second.empty(); });
    Finding finding{.severity = severity, .confidence = confidence, .values = std::move(values)};
    set_kind(finding, kind);
    return finding;
}

std::string kind_of(const Finding& finding) {
    const std::string reason = value_of(finding.values, "reason");
    return reason.empty() ? finding.id : finding.id + "/" + reason;
}

void set_kind(Finding& finding, std::string_view kind) {
    finding.id = before(kind, "/");
    finding.values.erase("reason");
    add_values(finding, {{"reason", std::string(after(kind, "/"))}});
}

void add_values(Finding& finding, const Values& values) {
    for (const auto& [name, value] : values) {
        if (!value.empty())
            finding.values.emplace(name, value);
    }
}

Values target_values(const Target& target) {
    Values values{{"gpu", target.label()}, {"driver", target.driver}, {"driver_cuda", target.cuda}};
    if (target.sm != 0)
        values.insert({{"gpu_cc", capability_text(target.sm)}, {"sm", sm_name(target.sm)}});
    return values;
}

std::string shortlist(const Strings& items, std::size_t most) {
    if (items.size() <= most)
        return join(items, ", ");
    return join({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(most)}, ", ") + ", … (+" +
           std::to_string(items.size() - most) + ")";
}

void add_standard_advice(Findings& findings, Platform platform) {
    for (Finding& finding : findings) {
        if (finding.fixes.empty())
            finding.fixes.push_back({{kind_of(finding) + ".fix"},
                                     standard_commands(finding, "fix", platform),
                                     {kind_of(finding) + ".side-effect"}});
        if (!finding.verify.action && finding.severity != Severity::info)
            finding.verify = {{kind_of(finding) + ".verify"}, standard_commands(finding, "verify", platform)};
    }
}

}  // namespace triage
