#include "core/rules/history/going_back.h"

#include "core/base/containers.h"
#include "core/fixes/planner/installer.h"
#include "core/fixes/recorded_fixes.h"
#include "core/fixes/steps.h"
#include "core/rules/run/seen_faults.h"

namespace triage {
namespace {

/// 2 for a new major release, 1 for a minor one.
int leap_of(const Change& change) {
    const Version from(change.from.value_or(""));
    const Version to(change.to.value_or(""));
    if (!from || !to)
        return change.is_new ? -1 : 1;
    return from.first() != to.first() ? 2 : from.second() != to.second() ? 1 : 0;
}

bool has_traceback(const Facts& facts) {
    return !facts.log.frames.empty() && !facts.log.frames.back().is_warning;
}

/// Without a run that is known to have worked, a change must be close to the failure. And people edit their code.
const Change* prime_suspect(const Facts& facts) {
    const History& history = facts.history;
    const bool has_worked = !history.last_worked.empty();
    const Involvement least = !has_worked             ? Involvement::imported
                              : history.code_is_newer ? Involvement::named
                                                      : Involvement::loaded;
    const auto rank = [](const Change& each) {
        return std::tuple(!each.is_new, each.involvement, -each.distance, leap_of(each));
    };
    // A file that is not there, or a server that is down, is no package's doing.
    const std::string_view type = before(facts.log.exception, ":");
    if ((!has_worked && history.code_is_newer) ||
        glob_match_any({"FileNotFoundError", "PermissionError", "*Connection*Error", "*Timeout*", "*OutOfMemoryError",
                        "SyntaxError", "NameError"},
                       type))
        return nullptr;
    const Change* best = nullptr;
    for (const Change& change : facts.changes) {
        const bool can_be_guessed =
            change.kind <= ChangeKind::conda && !change.is_new && has_traceback(facts) && change.distance < 100;
        if (change.involvement >= least && (has_worked || can_be_guessed || change.involvement == Involvement::crash) &&
            (best == nullptr || rank(change) > rank(*best)))
            best = &change;
    }
    return best;
}

Values values_of(const Change& change, const History& history) {
    return {{"what", change.what},
            {"from", change.from.value_or("")},
            {"to", change.to.value_or("")},
            {"day", std::string(before(change.when, "T"))},
            {"worked", std::string(before(history.last_worked, "T"))},
            {"involvement", name_of(change.involvement)}};
}

/// pip keeps no record of the version that it replaced, but another package may say which it needs.
std::string guess_at_earlier(const Change& change, const PythonEnvironment& environment) {
    const std::string now = change.to.value_or("");
    for (const auto& [name, installed] : environment.installed) {
        for (const Requirement& each : installed.requirements) {
            if (each.name == change.what && each.marker.empty() && each.url.empty() && !each.allows(now))
                return change.what + each.specifier;
        }
    }
    return change.what + "<" + Version(now).release().text();
}

/// With those that came with it and will not have the old version.
Steps earlier_packages(const Change& change, const Facts& facts) {
    const PythonEnvironment& environment = facts.history.environment;
    const Installer installer(&environment);
    const bool by_conda = change.kind == ChangeKind::conda;
    if (change.is_new)
        return by_conda ? Steps() : installer.uninstall({change.what});
    if (!change.from)
        return installer.install_by_pip(specs_of({guess_at_earlier(change, environment)}));
    Strings specs;
    for (const Change& other : facts.changes) {
        const bool objects =
            any_of(value_of(environment.installed, other.what).requirements, [&](const Requirement& each) {
                return each.name == change.what && each.extra().empty() && !each.allows(*change.from);
            });
        if (other.kind == change.kind && other.from && (&other == &change || objects))
            specs.push_back(other.what + (by_conda ? "=" + *other.from + "=" + other.build : "==" + *other.from));
    }
    if (by_conda)
        return installer.install_by_conda(specs, {.channel = change.place == "conda-forge" ? change.place : ""});
    return installer.install_pins(specs);
}

Fix way_back(const Change& change, const Facts& facts) {
    Values values = values_of(change, facts.history);
    Fix fix{{"fix.go-back", values}};
    if (change.kind <= ChangeKind::conda) {
        fix.steps = earlier_packages(change, facts);
        fix.action.key = change.is_new ? "fix.take-out" : fix.action.key;
    } else if (change.kind == ChangeKind::variable) {
        fix.steps = {
            SetVariable{change.what, change.from.value_or(""), change.from ? VariableEdit::set : VariableEdit::unset}};
        values["variable"] = change.what;
        fix.action = {"fix.variable-back", values};
    } else if (change.kind == ChangeKind::checkout && change.from) {
        fix.steps = {
            EditProject{.edit = ProjectEdit::run, .command = {"git", "-C", change.place, "checkout", *change.from}}};
    }
    if (fix.steps.empty())
        fix.steps = {Manual()};
    return fix;
}

bool updates(const Fix& fix, const Change& change) {
    if (is_nvidia_driver(change))
        return driver_update_in(fix.steps) != nullptr &&
               Version(driver_update_in(fix.steps)->driver) <= Version(change.to.value_or(""));
    return any_of(installed_by(fix.steps), [&change](const PackageSpec& each) {
        const Requirement wanted = parse_requirement(each.requirement);
        const std::string least = wanted.pin().empty() ? wanted.floor() : wanted.pin();
        return each.name == change.what && change.from && change.to &&
               compare_package_versions(*change.from, *change.to) < 0 &&
               (each.requirement == each.name || compare_package_versions(least, *change.to) > 0);
    });
}

bool is_unexplained(const Finding& finding) {
    return has_id(finding, "log.unrecognised") || is_kind(finding, "log.no-gpu-fault/own-bug");
}

}  // namespace

void judge_changes(const Case& c, std::vector<Claim>& claims) {
    const Facts& facts = c.facts;
    const Strings of_driver{"cuda.driver-*", "cuda.no-driver*", "cuda.no-device", "cuda.init-failed*", "probe.*"};
    if (facts.history.awaits_restart && (facts.run.sought_driver || any_of(claims, [&](const Claim& each) {
                                             return glob_match_any(of_driver, kind_of(each.finding));
                                         }))) {
        const Change* driver = find_first(facts.changes, is_nvidia_driver);
        lead_with(make_finding("run.changed/restart", Severity::error, Confidence::derived,
                               driver != nullptr ? values_of(*driver, facts.history) : Values()),
                  of_driver, claims);
        return;
    }
    const Change* suspect = prime_suspect(facts);
    const bool has_failed = facts.run.failed() || has_traceback(facts);
    if (suspect == nullptr || !has_failed || any_of(claims, [](const Claim& each) {
            return each.finding.severity == Severity::error && !each.survived && !is_unexplained(each.finding);
        }))
        return;
    Finding finding =
        make_finding("run.changed", Severity::error, Confidence::suspected, values_of(*suspect, facts.history));
    finding.fixes = {way_back(*suspect, facts)};
    // Where the old version is not on record, a known wording may say from which release on it fails.
    for (const Claim& claim : claims) {
        for (const Fix& known : suspect->from ? std::vector<Fix>() : recorded_fixes(c, claim.finding)) {
            if (const std::vector<PackageSpec> wanted = installed_by(known.steps);
                wanted.size() == 1 && wanted[0].name == suspect->what && contains(wanted[0].requirement, "<"))
                finding.fixes = {{known.action, Installer(&facts.history.environment).install_by_pip(wanted)}};
        }
    }
    lead_with(std::move(finding), {"log.no-gpu-fault*"}, claims);
}

void advise_going_back(const Case& c, std::vector<Finding>& findings) {
    const Facts& facts = c.facts;
    if (findings.empty() || findings.front().severity != Severity::error || facts.changes.empty())
        return;
    Finding& first = findings.front();
    Strings bystanders;
    for (const Change& change : facts.changes) {
        if (change.involvement == Involvement::none)
            bystanders.push_back(change.what);
        if (change.involvement > Involvement::none && !has_id(first, "run.changed"))
            std::erase_if(first.fixes, [&change](const Fix& fix) { return updates(fix, change); });
    }
    const Change* suspect = prime_suspect(facts);
    if (suspect == nullptr && first.fixes.empty())
        suspect = find_first(facts.changes, [](const Change& each) { return each.involvement > Involvement::none; });
    // A limit, a stall or a lack of memory has its own cause, whatever has changed.
    const bool may_come_of_it = glob_match_any(
        {"run.crashed", "run.changed", "python.*", "loader.*", "log.*", "cudnn.*", "cuda.no-*", "cuda.driver-*"},
        first.id);
    if (suspect == nullptr || is_kind(first, "run.changed/restart") || (!may_come_of_it && !first.fixes.empty()))
        return;
    if (!bystanders.empty())
        first.ruled_out.push_back({"ruled-out.changes", {{"changes", shortlist(bystanders, 8)}}});
    if (has_id(first, "run.changed"))
        return;
    first.remarks.push_back({"remark.changed", values_of(*suspect, facts.history)});
    const bool has_cure = !first.fixes.empty() && !all_of(first.fixes.front().steps, [](const Step& step) {
        return std::holds_alternative<Manual>(step);
    });
    const bool leads =
        !has_cure || (suspect->from && !facts.history.last_worked.empty() && first.confidence == Confidence::suspected);
    first.fixes.insert(leads ? first.fixes.begin() : first.fixes.end(), way_back(*suspect, facts));
}

}  // namespace triage
