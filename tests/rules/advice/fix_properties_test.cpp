#include <re2/re2.h>

#include <random>

#include "core/fixes/planner/plan.h"
#include "core/fixes/spell.h"
#include "core/fixes/steps.h"
#include "core/knowledge/cuda_releases.h"
#include "core/model/json.h"
#include "tests/support/advice_cases.h"
#include "tests/support/harness.h"
#include "tests/support/kind_cases.h"

namespace triage::test {

struct Advised {
    std::string about;
    Target target;
    Fix fix;
};

namespace {

Target random_gpu(std::mt19937& random) {
    const Strings drivers = words("418.67 460.84 470.82 525.60 550.54 570.86 580.95 595.58");
    const Platform platform = random() % 3 == 0 ? Platform::windows : Platform::gnu_linux;
    while (true) {
        const Architecture& gpu = *architecture(std::array{37, 52, 61, 70, 75, 86, 89, 90, 120}.at(random() % 9));
        const std::string& driver = drivers[random() % drivers.size()];
        if (!gpu.dropped_by(Version(driver)) &&
            Version(driver).first() >= driver_of_cuda(gpu.first_toolkit, platform).first())
            return gpu_with("", gpu.sm, driver, platform);
    }
}

bool changes_packages(const Fix& fix) {
    return !installed_by(fix.steps).empty() || any_of(fix.steps, removes_packages);
}

/// Every log gets one machine, and one whose fix changes packages gets more, with and without a torch in the log.
std::vector<Advised> package_fixes() {
    std::mt19937 random(26);
    std::vector<Advised> all;
    const auto add = [&all](Facts facts, const std::string& log, const Target& gpu) {
        const std::size_t known = all.size();
        facts.targets = {gpu};
        facts.machine.platform = gpu.platform;
        for (const Finding& finding : judged(ReportKind::explain, facts).findings) {
            for (const Fix& fix : finding.fixes) {
                if (changes_packages(fix))
                    all.push_back({log + " on " + gpu.label() + ", " + gpu.driver + ": " + fix.action.text, gpu, fix});
            }
        }
        return all.size() > known;
    };
    for (const AdviceCase& each : advice_cases()) {
        if (each.log.empty() || !add(each.facts, each.log, gpu_with("", 86, "570.86", Platform::gnu_linux)))
            continue;
        const std::string with_torch =
            "torch " + words("1.13.1+cu117 2.4.1+cpu 2.7.1 2.9.0+cu130").at(random() % 4) + "\n" + each.log;
        const Facts named = logging(with_torch);
        for (int round = 0; round < 3; ++round) {
            add(each.facts, each.log, random_gpu(random));
            add(named, with_torch, random_gpu(random));
        }
    }
    return all;
}

/// What is installed, by name and version, as far as an installer would look before it answers "already satisfied".
bool installs_anew(const Steps& steps, Values installed, const std::string& name) {
    for (const Step& step : steps) {
        const auto* change = std::get_if<ChangePackages>(&step);
        for (const PackageSpec& package : change != nullptr ? change->packages : std::vector<PackageSpec>()) {
            if (change->action == PackageAction::remove)
                installed.erase(package.name == "pytorch" ? "torch" : package.name);
            else if (package.name == name)
                return change->options.reinstall || !installed.contains(name) ||
                       !parse_requirement(package.requirement).allows(installed.at(name));
        }
    }
    return false;
}

}  // namespace

class FixPropertiesTest : public QObject {
    Q_OBJECT

    std::vector<Advised> fixes_;

private slots:
    void initTestCase() {
        fixes_ = package_fixes();
        QVERIFY(fixes_.size() > 150);
    }

    void no_fix_installs_what_advise_would_reject() {
        int judged_builds = 0;
        for (const Advised& each : fixes_) {
            for (const Step& step : each.fix.steps) {
                const auto* change = std::get_if<ChangePackages>(&step);
                if (installed_by(step) == nullptr || (change != nullptr && change->options.repair))
                    continue;
                for (const PackageSpec& package : *installed_by(step)) {
                    const Family* family = family_of(package.name);
                    if (family == nullptr)
                        continue;
                    // An installer takes the newest release that the requirement allows.
                    const Platform platform = each.fix.place.platform;
                    const std::string index =
                        change != nullptr ? change->options.index + change->options.extra_index : "";
                    BuildConstraint constraint = constraint_for(parse_requirement(package.requirement));
                    const Build* taken = find_first(builds_of(*family), [&](const Build& build) {
                        return build.platform == platform && build.index == index && constraint.allows(build);
                    });
                    if (taken == nullptr)
                        continue;
                    ++judged_builds;
                    constraint.specifier = "==" + taken->version;
                    constraint.index = index;
                    QVERIFY2(!solve({constraint}, {.targets = {each.target}, .platform = platform}).empty(),
                             (package.requirement + " for " + each.about).c_str());
                }
            }
        }
        QVERIFY(judged_builds > 100);
    }

    void no_fix_that_says_to_install_only_removes() {
        const RE2 says_install(R"((?i)\b(?:re)?install\b)");
        for (const Advised& each : fixes_)
            QVERIFY2(!installed_by(each.fix.steps).empty() || !RE2::PartialMatch(each.fix.action.text, says_install),
                     each.about.c_str());
    }

    void a_cpu_build_that_a_log_does_not_name_is_replaced_whatever_its_version() {
        std::mt19937 random(3);
        const Facts log = logging("AssertionError: Torch not compiled with CUDA enabled");
        int replaced = 0;
        for (int round = 0; round < 30; ++round) {
            Facts facts = log;
            facts.targets = {random_gpu(random)};
            facts.machine.platform = facts.targets[0].platform;
            const Fix fix = judged(ReportKind::explain, facts).findings.at(0).fixes.at(0);
            for (const PackageSpec& package : installed_by(fix.steps)) {
                const std::string release(before(parse_requirement(package.requirement).pin(), "+"));
                QVERIFY2(family_of(package.name) == nullptr ||
                             installs_anew(fix.steps, {{package.name, release + "+cpu"}}, package.name),
                         fix.action.text.c_str());
                replaced += static_cast<int>(package.name == "torch");
            }
        }
        QVERIFY(replaced > 15);
    }

    void no_installed_build_satisfies_its_own_replacement() {
        std::mt19937 random(4);
        int replaced = 0;
        for (int round = 0; round < 150; ++round) {
            const Target gpu = random_gpu(random);
            const std::vector<Build>& builds = builds_of(*family_of(round % 3 == 0 ? "paddle" : "torch"));
            const Build& build = builds[random() % builds.size()];
            const std::string& name = build.install.name;
            const bool is_condas = name == "torch" && random() % 2 == 0;
            const std::string release(before(build.version, "+"));
            const Installed installed{.version = release + (name == "torch" && !is_condas ? "+cpu" : ""),
                                      .conda_name = is_condas ? "pytorch" : ""};
            Facts facts{.targets = {gpu},
                        .packages = {{.name = name, .version = release, .python = "3.11", .cpu_only = true}},
                        .environments = {{.version = "3.11", .installed = {{name, installed}}}}};
            facts.machine.platform = gpu.platform;
            const Fix fix = judged(ReportKind::check, facts).findings.at(0).fixes.at(0);
            replaced += static_cast<int>(changes_packages(fix));
            QVERIFY2(!changes_packages(fix) || installs_anew(fix.steps, {{name, installed.version}}, name),
                     (build.pinned() + ": " + fix.action.text).c_str());
        }
        QVERIFY(replaced > 60);
    }

    void a_plan_replaces_the_same_version_from_another_index() {
        const Plan plan = make_plan({.targets = {gpu_with("", 120, "580.95", Platform::gnu_linux)},
                                     .requested = {{"paddle==3.3.1"}, "3.12", Platform::gnu_linux}});
        QVERIFY(installs_anew(plan.steps, {{"paddlepaddle-gpu", "3.3.1"}}, "paddlepaddle-gpu"));
    }

    void a_fix_that_needs_another_python_makes_the_environment_and_installs_into_it() {
        const Report report = explain(
            "  File \"/opt/venv/lib/python3.6/site-packages/torch/cuda/__init__.py\", line 3\n"
            "GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.");
        const Steps& steps = report.findings.at(0).fixes.at(0).steps;
        const auto& made = std::get<ChangePackages>(steps.at(0));
        QCOMPARE(made.action, PackageAction::create_environment);
        COMPARE_TEXT(std::get<ChangePackages>(steps.back()).python, made.prefix + "/bin/python");
        QVERIFY(installs_anew(steps, {}, "torch"));
    }

    void saved_steps_give_the_saved_commands() {
        Report report;
        for (const Advised& each : fixes_)
            report.findings.push_back({.fixes = {each.fix}});
        for (const Finding& finding : report_from_json(report_to_json(report)).findings) {
            const Fix& fix = finding.fixes.at(0);
            QVERIFY2(!fix.commands.empty() && std::ranges::equal(spell(fix.steps, fix.place), fix.commands, {},
                                                                 &Command::text, &Command::text),
                     fix.action.text.c_str());
        }
    }
};

TRIAGE_TEST(FixPropertiesTest)

}  // namespace triage::test

#include "fix_properties_test.moc"
