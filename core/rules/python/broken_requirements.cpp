#include "core/base/containers.h"
#include "core/fixes/planner/add_on_advice.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/libraries.h"
#include "core/knowledge/packages.h"
#include "core/rules/python/package_faults.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

/// With `fails`, something else shows that it does.
enum class Outlook { fails, probably_fails, may_work };

struct Breach {
    std::string package;
    const Requirement* requirement = nullptr;
    Outlook outlook = Outlook::may_work;
};

class RequirementRule {
public:
    RequirementRule(const Case& c, const PythonEnvironment& environment)
        : c_(c), environment_(environment), installer_(&environment) {}

    /// A framework that was swapped breaks all its add-ons at once; a package's own needs are mended together.
    void run(Ruling& ruling) const {
        for (auto& [cause, breaches] : breaches_by_cause()) {
            std::ranges::stable_sort(breaches, {}, &Breach::outlook);
            Finding finding = finding_for(breaches.front());
            for (std::size_t i = 1; i < breaches.size(); ++i)
                finding.consequences.push_back(finding_for(breaches[i]));
            if (cause.starts_with('/'))
                advise_on_add_ons(finding, breaches);
            else
                advise_on_needs(finding, breaches);
            ruling.add(std::move(finding));
        }
    }

private:
    std::map<std::string, std::vector<Breach>> breaches_by_cause() const {
        std::map<std::string, std::vector<Breach>> by_cause;
        for (const auto& [name, installed] : environment_.installed) {
            const auto add = [&, &package = name](const Requirement& requirement, Outlook outlook, bool of_framework) {
                // What a passed import leaves is a mix that its makers have not tested.
                if (was_imported(package) && !requirement.name.starts_with("nvidia-"))
                    outlook = Outlook::may_work;
                if (outlook != Outlook::may_work ||
                    (installer_.has(requirement.name) && (!c_.facts.run || has_crashed(package)) &&
                     !is_condas_choice(package, requirement.name)))
                    by_cause[of_framework ? "/" + requirement.name : package].push_back(
                        {package, &requirement, outlook});
            };
            for (const Requirement& requirement : installed.requirements) {
                if (installed.checked && is_breached(name, requirement))
                    add(requirement, outlook_of(name, requirement), is_add_on(name, requirement));
            }
            for (const Requirement& need : installed.needs) {
                if (installed.checked && (!c_.facts.run || c_.facts.run.failed()) &&
                    !need.allows(installer_.find(need.name)->version))
                    add(need, Outlook::fails, true);
            }
        }
        return by_cause;
    }

    bool has_crashed(const std::string& name) const {
        return any_of(c_.facts.run.crashes, [&name](const Crash& crash) { return crash.package == name; });
    }

    bool was_imported(const std::string& name) const {
        return any_of(environment_.imports, [&name](const ImportTrial& trial) {
            return trial.package == name && trial.outcome == ImportOutcome::passed;
        });
    }

    /// conda's recipes have their own bounds, which its solver has kept.
    bool is_condas_choice(const std::string& name, const std::string& required) const {
        return !installer_.find(name)->conda_name.empty() && !installer_.find(required)->conda_name.empty();
    }

    bool checks_itself(const std::string& name, const Requirement& requirement) const {
        return has_trait(name, PackageTrait::checks_requirements) && requirement.extra().empty() &&
               installer_.has(requirement.name);
    }

    /// A framework's C++ classes change with each minor release, also where every symbol keeps its name.
    Outlook outlook_of(const std::string& name, const Requirement& requirement) const {
        if (is_confirmed(name, requirement.name) || stumbles_over(name, requirement) ||
            checks_itself(name, requirement))
            return Outlook::fails;
        const Run& run = c_.facts.run;
        if (!is_add_on(name, requirement) || requirement.pin().empty() || (run && !run.failed()) ||
            Version(requirement.pin()).release() == Version(installer_.find(requirement.name)->version).release())
            return Outlook::may_work;
        return run.signal.empty() ? Outlook::probably_fails : Outlook::fails;
    }

    bool is_for_gpu(const std::string& name) const {
        const Installed* installed = installer_.find(name);
        return framework_of(name) != nullptr || (installed != nullptr && installed->links_framework) ||
               any_of(c_.facts.packages, [&name](const Package& package) { return package.name == name; });
    }

    bool is_add_on(const std::string& name, const Requirement& requirement) const {
        return framework_of(requirement.name) != nullptr && installer_.has(requirement.name) &&
               installer_.find(name)->links_framework;
    }

    /// A package that pins another with binaries links to them, so a library or symbol that it lacks, and that is
    /// nobody else's, was to come from there.
    bool stumbles_over(const std::string& name, const Requirement& requirement) const {
        return requirement.specifier.starts_with("==") &&
               any_of(c_.symptoms_of<LoadFailure>(),
                      [&name](const auto& seen) {
                          const LoadFault& fault = seen.second.fault;
                          return fault.package == name && !fault.optional && pip_package_of(fault.library).empty() &&
                                 !is_driver_library(fault.library) && system_package_with(fault.library).debian.empty();
                      }) &&
               any_of(c_.facts.files, [&](const FileReport& file) { return file.package == requirement.name; });
    }

    /// An extra's requirement binds only for a package's own plug-in, as nothing records which extras were asked for.
    bool is_breached(const std::string& name, const Requirement& requirement) const {
        const Installed* installed = installer_.find(requirement.name);
        const bool is_own_part = requirement.name.starts_with(name) && requirement.name != name;
        const bool is_plug_in =
            requirement.name.starts_with(name + "-") && installed != nullptr &&
            !any_of(installer_.find(name)->requirements, [&](const Requirement& other) {
                return other.name == requirement.name && (other.allows(installed->version) || &other < &requirement);
            });
        if ((!requirement.extra().empty() && !is_plug_in) ||
            (installed != nullptr && (installed->version.empty() || requirement.allows(installed->version))))
            return false;
        if (installed != nullptr &&
            (stumbles_over(name, requirement) || checks_itself(name, requirement) || has_crashed(name)))
            return true;
        const bool of_gpu_stack = is_for_gpu(requirement.name) ||
                                  (requirement.name.starts_with("nvidia-") && requirement.name != "nvidia-ml-py");
        return is_for_gpu(name) ? of_gpu_stack || requirement.name == "numpy" : is_own_part && of_gpu_stack;
    }

    bool is_confirmed(const std::string& name, const std::string& required) const {
        for (const auto& [symptom, failure] : c_.symptoms_of<LoadFailure>()) {
            const std::string provider = pip_package_of(failure.fault.library);
            if (failure.fault.package == name && !failure.fault.optional && !provider.empty() &&
                is_provider(required, provider))
                return true;
        }
        return (required == "numpy" && any_of(environment_.foreign_builds,
                                              [&name](const ForeignBuild& build) {
                                                  return build.package == name && build.python.empty() &&
                                                         !build.survives;
                                              })) ||
               (is_provider(required, "nvidia-cudnn") && any_of(c_.facts.packages, [&name](const Package& package) {
                    return package.name == name && loads_wrong_cudnn(package);
                }));
    }

    Finding finding_for(const Breach& breach) const {
        const Requirement& requirement = *breach.requirement;
        const Installed* installed = installer_.find(requirement.name);
        Finding finding = make_finding("python.requirement-broken",
                                       breach.outlook == Outlook::may_work ? Severity::warning : Severity::error,
                                       breach.outlook == Outlook::fails ? Confidence::derived : Confidence::suspected,
                                       {{"package", breach.package},
                                        {"package_version", installer_.find(breach.package)->version},
                                        {"required", requirement.name},
                                        {"requirement", requirement.name + requirement.specifier},
                                        {"installed_version", installed != nullptr ? installed->version : ""}});
        if (installed == nullptr)
            set_kind(finding, "python.requirement-broken/absent");
        if (breach.outlook == Outlook::may_work)
            finding.remarks.push_back({"remark.may-work"});
        return finding;
    }

    void advise_on_add_ons(Finding& finding, const std::vector<Breach>& breaches) const {
        Strings add_ons;
        for (const Breach& breach : breaches)
            add_unique(add_ons, breach.package);
        finding.fixes = matching_add_ons(c_, installer_, breaches.front().requirement->name, add_ons);
        if (finding.fixes.empty())
            advise_on_needs(finding, breaches);
    }

    void advise_on_needs(Finding& finding, const std::vector<Breach>& breaches) const {
        Strings wanted;
        for (const Breach& breach : breaches) {
            const Requirement& requirement = *breach.requirement;
            const std::string least = requirement.pin().empty() ? requirement.floor() : requirement.pin();
            const std::string objector =
                least.empty() ? "" : installer_.objector_to(requirement.name, least, breach.package);
            if (!objector.empty() && !requirement.pin().empty()) {
                finding.fixes = {{{"fix.part-packages", {{"objector", objector}, {"contested", requirement.name}}}}};
                return;
            }
            if (const Installed* installed = installer_.find(requirement.name);
                installed != nullptr && !installed->hides.empty() && requirement.allows(installed->hides))
                finding.fixes = {without_user_site(installer_, requirement.name)};
            add_unique(wanted, requirement.text() + (requirement.url.empty() ? "" : " @ " + requirement.url));
        }
        finding.fixes.push_back(installer_.fix({"fix.install-package", {{"replacement", join(wanted, ", ")}}},
                                               installer_.install(wanted), wanted));
    }

    const Case& c_;
    const PythonEnvironment& environment_;
    Installer installer_;
};

}  // namespace

Ruling broken_requirements(const Case& c) {
    Ruling ruling;
    for (const PythonEnvironment& environment : c.facts.environments)
        RequirementRule(c, environment).run(ruling);
    report_on_packages(c, ruling, CheckKey::requirements);
    return ruling;
}

}  // namespace triage
