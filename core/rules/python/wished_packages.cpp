#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/cuda_releases.h"
#include "core/rules/advice/advice.h"
#include "core/rules/advice/package_advice.h"
#include "core/rules/planner/no_fit.h"
#include "core/rules/rules.h"

namespace triage {
namespace {

/// Judges a list of pins by what an installer would make of it, which heeds neither the GPU nor its driver.
class ListRule {
public:
    ListRule(const Case& c, Ruling& ruling)
        : c_(c), wish_(c.facts.wish), setting_(setting_of(c.facts)), ruling_(ruling) {}

    void run() {
        for (const OpenLine& line : wish_.open_lines)
            add_open_line(line);
        std::vector<Want> listed = wants_of(wish_);
        std::erase_if(listed, [this](const Want& want) { return is_left_open(*want.family); });
        index_ = winning_index(listed);
        std::vector<Want> wants;
        for (Want& want : listed) {
            choose_index(want, index_);
            if (is_cpu_build(want))
                add_cpu_build(want);
            else
                wants.push_back(std::move(want));
        }
        if (wants.empty())
            return;
        const Selection taken = solve(wants, blind(setting_.platform));
        if (taken.empty())
            ruling_.add(explain_no_fit(c_.facts, wants, setting_));
        else
            judged_ = names_of(taken);
        // The last may be a cuDNN that the solver has pinned, which then is the newest, as an installer's would be.
        for (const Target& target : setting_.targets) {
            for (const Build* build : taken) {
                if (judge(*build, target, wants))
                    break;
            }
        }
    }

    /// The builds that an installer would take.
    const std::string& judged() const { return judged_; }

private:
    Setting blind(Platform platform) const {
        return {.python = setting_.python, .platform = platform, .one_cuda = false};
    }

    /// The first of a sort stands for the rest.
    void add_open_line(const OpenLine& line) {
        constexpr std::size_t most_quoted = 20;
        const FindingKind kind = line.understood ? FindingKind("file.unread/source") : FindingKind("file.unread/line");
        const Values values{{"path", line.path},
                            {"library", std::string(paths::name(line.path))},
                            {"number", std::to_string(line.number)},
                            {"text", line.text}};
        Claim* claim = find_first(ruling_.claims, [&kind](const Claim& each) { return is_kind(each.finding, kind); });
        if (claim == nullptr) {
            ruling_.add(make_finding(kind, Severity::info, Confidence::derived, values));
            claim = &ruling_.claims.back();
            claim->finding.undecided = true;
        }
        std::vector<Evidence>& quoted = claim->finding.evidence;
        if (quoted.size() < most_quoted && (quoted.empty() || quoted.back().message.values != values))
            quoted.push_back({{"evidence.listed-line", values}});
    }

    /// An add-on cannot be judged without its torch.
    bool is_left_open(const Family& family) const {
        return any_of(wish_.open_lines, [&family](const OpenLine& line) {
            const Family* open = family_of(line.package);
            return open == &family || (open == family_of("torch") && needs_torch(family));
        });
    }

    static void choose_index(Want& want, const std::string& index) {
        const bool has_that_index =
            any_of(builds_of(*want.family), [&index](const Build& build) { return build.index == index; });
        if (want.cuda.count() < 2)
            want.index = has_that_index ? index : "";
    }

    /// No index goes before another. pip takes the highest version of all, and 2.4.1+cu121 is higher than 2.4.1+cu118,
    /// 2.4.1+cpu and 2.4.1, in that order. Empty for PyPI.
    std::string winning_index(std::vector<Want> wants) const {
        std::erase_if(wants, [](const Want& want) { return !want.family->twin && want.family->name != "paddle"; });
        if (wants.empty() || wish_.indexes.empty())
            return {};
        const auto release_on = [&](const std::string& index) {
            // The tables have no CPU builds, which come out with those for Linux on PyPI.
            const bool as_pypi = index.empty() || index.ends_with("/cpu");
            for (Want& want : wants)
                choose_index(want, index);
            const Selection there = solve(wants, blind(as_pypi ? Platform::gnu_linux : setting_.platform));
            return std::pair(there.empty() ? Version() : Version(there.front()->version), index);
        };
        auto best = release_on(wish_.replaces_pypi ? wish_.indexes.front() : "");
        for (const std::string& index : wish_.indexes)
            best = std::max(best, release_on(index));
        return best.second;
    }

    bool is_cpu_build(const Want& want) const {
        if (want.family->twin)
            return contains(want.specifier, "+cpu") ||
                   (!want.cuda &&
                    (index_.ends_with("/cpu") || (wish_.platform == Platform::windows && index_.empty())));
        return all_of(wish_.packages, [&want](const std::string& text) {
            const Requirement listed = parse_requirement(text);
            return family_of(listed.name) != want.family ||
                   (has(want.family->cpu_names, listed.name) && listed.extras.empty());
        });
    }

    std::vector<Want> as_installed(const std::vector<Want>& wants) const {
        std::vector<Want> loose;
        for (const Want& want : wants) {
            if (!want.family->name.starts_with("nvidia-"))
                loose.push_back({.family = want.family, .installed = Requirement{.specifier = want.specifier}.pin()});
        }
        return loose;
    }

    void add_fix(Finding& finding, const std::vector<Want>& wants) const {
        if (const Selection better = solve(as_installed(wants), setting_); !better.empty()) {
            finding.fixes.insert(finding.fixes.begin(), fix_for(better, installer_of(c_.facts), setting_.platform));
            finding.fixes.front().action.key = "fix.change-pins";
        }
    }

    void add_cpu_build(const Want& want) {
        if (want.family->twin && want.family->name != "torch")
            return;
        // Many projects use a second framework on the CPU alone, on purpose.
        const bool meant_for_gpu = !setting_.targets.empty() && (want.family->twin || wants_of(wish_).size() == 1);
        Finding finding = make_finding(
            "python.cpu-only-build", meant_for_gpu ? Severity::warning : Severity::info, Confidence::derived,
            {{"package", want.family->name}, {"package_version", Requirement{.specifier = want.specifier}.pin()}});
        add_fix(finding, wants_of(wish_));
        ruling_.add(std::move(finding));
    }

    bool judge(const Build& build, const Target& target, const std::vector<Want>& wants) {
        const Misfit misfit = misfit_of(build, {.targets = {target}, .platform = setting_.platform});
        if (misfit == Misfit::none)
            return false;
        Finding finding =
            make_finding("cuda.no-kernel-image", Severity::error, Confidence::derived, target_values(target));
        add_values(finding, {{"library", build.install.name + " " + build.version},
                             {"package", build.install.name},
                             {"package_version", build.version},
                             {"images", image_names(build.images)},
                             {"cuda", build.cuda.text()},
                             {"toolkit", build.cuda.text()}});
        if (misfit == Misfit::driver) {
            set_kind(finding, "cuda.driver-too-old");
            advise_on_old_driver(finding, target,
                                 driver_needed({&build}, {.targets = {target}, .platform = setting_.platform}));
        } else if (misfit == Misfit::compiler) {
            set_kind(finding, "cuda.arch-unknown-to-compiler");
            finding.severity = Severity::warning;
        } else if (!build.images.empty()) {
            finding.evidence.push_back({{"evidence.images"}});
        }
        finding.evidence.push_back(
            {{"evidence.from-tables", {{"date", builds_date()}, {"known_from", build.known_from}}}});
        add_fix(finding, wants);
        ruling_.add(std::move(finding));
        return true;
    }

    const Case& c_;
    const Wish& wish_;
    Setting setting_;
    Ruling& ruling_;
    std::string index_;
    std::string judged_;
};

Finding without_route(const Wish& wish) {
    const std::vector<Want> wants = wants_of(wish);
    const Want* lacking = find_first(wants, [&wish](const Want& want) {
        return route_to_other_gpu(*want.family, wish.vendor, wish.platform).empty();
    });
    return make_finding(
        "python.no-build-fits/vendor", Severity::error, Confidence::derived,
        {{"package", (lacking != nullptr ? *lacking : wants.at(0)).family->name}, {"vendor", wish.vendor}});
}

}  // namespace

Ruling wished_packages(const Case& c) {
    const Wish& wish = c.facts.wish;
    Ruling ruling;
    if (!wish)
        return ruling;
    ListRule list(c, ruling);
    if (!wish.list.empty())
        list.run();
    else if (c.facts.plan.commands.empty())
        ruling.add(wish.vendor.empty() ? explain_no_fit(c.facts, wants_of(wish), setting_of(c.facts))
                                       : without_route(wish));
    const bool undecided = any_of(ruling.claims, [](const Claim& claim) { return claim.finding.undecided; });
    const char* why = wish.open_lines.empty() ? "skipped.not-in-tables" : "skipped.open-lines";
    const char* skipped = undecided ? why : "";
    Values values{{"date", builds_date()}};
    if (!list.judged().empty())
        values["builds"] = list.judged();
    ruling.report(CheckKey::builds_fit, ruling.found_fault(), c.facts.targets.empty() ? "skipped.no-gpu" : skipped,
                  values);
    return ruling;
}

}  // namespace triage
