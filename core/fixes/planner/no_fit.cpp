#include "core/fixes/planner/no_fit.h"

#include "core/base/containers.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/advice/advice.h"

namespace triage {
namespace {

std::string label_of(const BuildConstraint& constraint) {
    return constraint.family->name + constraint.specifier +
           (constraint.cuda ? " (CUDA " + constraint.cuda.text() + ")" : "");
}

class Clash {
public:
    Clash(const Facts& facts, const std::vector<BuildConstraint>& constraints, const Setting& setting)
        : facts_(facts), wants_(constraints), setting_(setting) {
        // The fewest constraints that still cannot be met.
        for (std::size_t i = wants_.size(); i-- > 0 && wants_.size() > 1;) {
            std::vector<BuildConstraint> fewer = wants_;
            fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
            if (solve(fewer, setting).empty())
                wants_ = std::move(fewer);
        }
        all_ = constraints;
    }

    Finding run() {
        if (const std::string subject = newer_than_tables(); !subject.empty()) {
            Finding finding = start("python.not-in-tables");
            add_values(finding, {{"subject", subject}});
            finding.severity = Severity::info;
            finding.undecided = true;
            return finding;
        }
        for (const auto attempt :
             {&Clash::other_index, &Clash::other_release, &Clash::other_python, &Clash::other_driver,
              &Clash::other_python_and_driver, &Clash::other_system, &Clash::apart}) {
            if (std::optional<Finding> finding = (this->*attempt)())
                return std::move(*finding);
        }
        return start("python.no-build-fits");
    }

private:
    std::string newer_than_tables() const {
        const Version newest_python =
            std::ranges::max(builds_of(*family_of("torch")), {}, &Build::newest_python).newest_python;
        if (setting_.python > newest_python)
            return "Python " + setting_.python.text();
        for (const Target& target : setting_.targets) {
            const Architecture* gpu = architecture(target.sm());
            if (gpu == nullptr ? target.sm() > architectures().front().sm : gpu->tegra)
                return target.label();
        }
        const BuildConstraint* unknown = find_first(wants_, [](const BuildConstraint& constraint) {
            return !Requirement{.specifier = constraint.specifier}.contradicts_itself() &&
                   !any_of(builds_of(*constraint.family), [&constraint](const Build& build) {
                       return BuildConstraint{constraint.family, constraint.specifier}.allows(build);
                   });
        });
        return unknown != nullptr ? label_of(*unknown) : "";
    }

    Finding start(FindingKind kind) const {
        Strings labels;
        for (const BuildConstraint& constraint : wants_)
            labels.push_back(label_of(constraint));
        Finding finding = make_finding(kind, Severity::error, Confidence::derived,
                                       {{"package", wants_.front().family->name},
                                        {"wanted", join(labels, " + ")},
                                        {"python", setting_.python.text()},
                                        {"date", builds_date()}});
        const Target* culprit = find_first(setting_.targets, [this](const Target& target) {
            Setting alone = setting_;
            alone.targets = {target};
            return solve(wants_, alone).empty();
        });
        if (!setting_.targets.empty())
            add_values(finding, target_values(culprit != nullptr ? *culprit : setting_.targets.front()));
        return finding;
    }

    /// With the commands for the set that the change opens.
    std::optional<Finding> changed(FindingKind kind, const char* action,
                                   const std::vector<BuildConstraint>& constraints, const Setting& setting) const {
        const Selection opened = solve(constraints, setting);
        if (opened.empty())
            return std::nullopt;
        Finding finding = start(kind);
        Values values = python_range(opened);
        values.insert({{"replacement", names_of(opened)}, {"needed_driver", driver_needed(opened, setting).text()}});
        const Installer installer = setting.python == setting_.python && setting.platform == setting_.platform
                                        ? installer_of(facts_)
                                        : Installer(nullptr, setting.platform);
        finding.fixes.push_back({{action, values}, commands_for(opened, installer, setting.platform)});
        return finding;
    }

    std::optional<Finding> other_index() const {
        Setting setting = setting_;
        setting.pypi_only = false;
        return changed("python.no-build-fits/index", "fix.install-package", all_, setting);
    }

    std::optional<Finding> other_release() const {
        std::vector<BuildConstraint> constraints = all_;
        for (BuildConstraint& constraint : constraints) {
            if (any_of(wants_,
                       [&constraint](const BuildConstraint& clashing) { return clashing.family == constraint.family; }))
                constraint = {.family = constraint.family,
                              .installed = Requirement{.specifier = constraint.specifier}.pin()};
        }
        return changed("python.no-build-fits/release", "fix.install-package", constraints, setting_);
    }

    std::optional<Finding> other_python() const {
        Setting setting = setting_;
        setting.python = {};
        return changed("python.no-build-fits/python", "fix.other-python", all_, setting);
    }

    std::optional<Finding> other_driver() const {
        return changed("python.no-build-fits/driver", "fix.driver-then-install", all_, with_any_driver(setting_));
    }

    std::optional<Finding> other_python_and_driver() const {
        Setting setting = with_any_driver(setting_);
        setting.python = {};
        return changed("python.no-build-fits/driver", "fix.driver-and-python", all_, setting);
    }

    std::optional<Finding> other_system() const {
        Setting setting = setting_;
        setting.platform = Platform::gnu_linux;
        return changed("python.no-build-fits/system", "fix.install-under-wsl", all_, setting);
    }

    std::optional<Finding> apart() const {
        return wants_.size() > 1 ? std::optional(start("python.no-build-fits/packages")) : std::nullopt;
    }

    const Facts& facts_;
    std::vector<BuildConstraint> all_;
    std::vector<BuildConstraint> wants_;
    const Setting& setting_;
};

}  // namespace

Finding explain_no_fit(const Facts& facts, const std::vector<BuildConstraint>& constraints, const Setting& setting) {
    return Clash(facts, constraints, setting).run();
}

}  // namespace triage
