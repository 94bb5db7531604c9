#include <re2/re2.h>

#include <set>

#include "core/base/embedded.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/knowledge.h"
#include "core/knowledge/known_packages.h"
#include "tests/support/python_environment.h"

namespace triage::test {
namespace {

std::string every_command(const std::vector<Finding>& findings) {
    std::string text;
    for (const Finding& finding : findings) {
        for (const Fix& fix : finding.fixes) {
            for (const Command& command : fix.commands)
                text += command.text + "\n";
        }
        text += every_command(finding.consequences);
    }
    return text;
}

/// The example, with a made-up name in the place of each thing that its wording captures, and behind its first word.
Strings steered_examples(const LogWording& wording) {
    static const RE2 first_word("[A-Za-z][A-Za-z_-]*");
    std::set<std::string> examples;
    for (const auto& entry : wording.values) {
        for (const char* rewrite : {"madeupzzz", "\\0-madeupzzz", "\\0_madeupzzz"}) {
            std::string steered = entry.second;
            if (RE2::Replace(&steered, first_word, rewrite) && contains(wording.example, entry.second))
                examples.insert(replace_all(wording.example, entry.second, steered));
        }
    }
    return {examples.begin(), examples.end()};
}

const std::string for_another_python =
    "module ext/_C.cpython-36m-x86_64-linux-gnu.so ''; echo 'from . import _C' >ext/__init__.py\n";

}  // namespace

class PackageNamesTest : public QObject {
    Q_OBJECT

private slots:
    void no_made_up_name_in_a_log_reaches_an_installer() {
        int tried = 0;
        for (const LogPattern& pattern : records().patterns) {
            for (const LogWording& wording : pattern.wordings) {
                for (const std::string& example : steered_examples(wording)) {
                    ++tried;
                    for (const std::string& command : words(every_command(explain(example).findings), "\n"))
                        QVERIFY2(!contains(after(command, "install"), "madeupzzz"), (example + "\n" + command).c_str());
                }
            }
        }
        QVERIFY(tried > 100);
    }

    void a_log_gets_a_command_only_for_a_known_package() {
        const std::string rest = ">=0.1 is required for a normal functioning of this module";
        VERIFY_CONTAINS(every_command(explain("ImportError: tokenizers" + rest).findings), "\"tokenizers>=0.1\"");
        for (const char* name : {"made-up-package-zzz", "cupy-cuda99x", "nvidia-cudnn-cu99", "simple-knn"}) {
            const Report report = explain("ImportError: " + (name + rest));
            COMPARE_TEXT(every_command(report.findings), "");
            VERIFY_CONTAINS(report.findings.at(0).fixes.at(0).action.text, "does not know");
        }
    }

    void the_tables_know_what_they_ask_for() {
        Strings asked;
        for (const Family& family : families()) {
            for (const Build& build : builds_of(family))
                append(asked, build.additions);
        }
        for (const LogPattern& pattern : records().patterns)
            asked.push_back(value_of(pattern.gives, "requirement"));
        for (const FaultRecord& fault : records().faults) {
            for (const FixRecord& fix : fault.fix) {
                for (const StepRecord& step : fix.steps) {
                    if (step.verb == StepVerb::install && family_of(parse_requirement(step.words[0]).name) == nullptr)
                        append(asked, step.words);
                }
            }
        }
        for (const std::string& text : asked) {
            const std::string name = parse_requirement(text).name;
            QVERIFY2(name.empty() || is_known_package(name), text.c_str());
        }
    }

    void a_package_is_built_again_from_where_it_came() {
        SKIP_WITHOUT("gcc")
        SKIP_WITHOUT("python3")
        const Values commands_by_origin{
            {"", "private-ext==1.0"},
            {"{'url': 'file:///src/my%20ext', 'dir_info': {}}", "'/src/my ext'"},
            {"{'url': 'file:///src/ext', 'dir_info': {'editable': true}}", "-e /src/ext"},
            {"{'url': 'https://me:hunter2@example.org/ext.git', 'subdirectory': 'ops', 'vcs_info': {'vcs': 'git', "
             "'commit_id': 'abc'}}",
             "'git+https://example.org/ext.git@abc#subdirectory=ops'"},
            {"{'url': 'file:///src/ext-1.0.tar.gz', 'archive_info': {}}", "/src/ext-1.0.tar.gz"},
            {"{'url': 'file:///src/private_ext-1.0-cp36-cp36m-linux_x86_64.whl', 'archive_info': {}}", ""},
            {"{'url': '--index-url=https://example.org', 'dir_info': {}}", ""},
            {"{'url': ", ""}};
        const Venv venv;
        venv.build(for_another_python + "record private_ext-1.0 ext");
        for (const auto& [note, source] : commands_by_origin) {
            venv.build("printf %s " + quote_sh(replace_all(note, "'", "\"")) +
                       " >private_ext-1.0.dist-info/direct_url.json");
            const Report report = venv.checked();
            COMPARE_TEXT(raised(report), "error loader.symbol-missing/python");
            COMPARE_TEXT(std::string(trim(after(every_command(report.findings), "--no-cache-dir"))), source);
        }
    }

    void what_a_project_builds_itself_is_never_fetched_by_name() {
        SKIP_WITHOUT("gcc")
        SKIP_WITHOUT("python3")
        for (const char* metadata : {"record diff_gaussian_rasterization-1.0 ext",
                                     "mkdir ext-1.0.egg-info; echo 'Version: 1.0' >ext-1.0.egg-info/PKG-INFO"}) {
            const Venv venv;
            venv.build(for_another_python + metadata);
            const Report report = venv.checked();
            COMPARE_TEXT(every_command(report.findings), "");
            VERIFY_CONTAINS(report.findings.at(0).fixes.at(0).action.text, "again from the source");
        }
    }
};

TRIAGE_TEST(PackageNamesTest)

}  // namespace triage::test

#include "package_names_test.moc"
