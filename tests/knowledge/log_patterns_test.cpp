#include <re2/re2.h>

#include "core/collect/log/log_symptoms.h"
#include "core/collect/log/log_topics.h"
#include "core/formats/log/log_reader.h"
#include "core/formats/log/log_text.h"
#include "core/formats/log/word_filter.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/knowledge.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

Log read(std::string_view text) {
    LogReader reader("example", "UTF-8");
    reader.feed(text);
    return reader.finish();
}

bool matches_by_itself(const LogWording& wording) {
    RE2::Options options(RE2::Latin1);
    options.set_case_sensitive(false);
    std::vector<LogLine> lines;
    for (const std::string& line : split(wording.example, "\n"))
        lines.push_back({1, line});
    return RE2::PartialMatch(std::string(trim(FlatText(lines).text())), RE2(std::string(wording.match), options));
}

/// Whether the whole reader gives the example to this pattern, and not to one of an earlier rank.
bool is_read_as(const LogPattern& pattern, const LogWording& wording) {
    if (pattern.role == PatternRole::success)
        return name_of(read((pattern.name == "none" ? "Done\n" : "") + std::string(wording.example)).success) ==
               (pattern.name == "none" ? "finished" : pattern.name);
    const Log log = read(wording.example);
    if (pattern.role == PatternRole::tone)
        return name_of((log.errors.empty() ? log.failures : log.errors).at(0).tone) == pattern.name;
    if (pattern.name == "calm")
        return log.failures.empty();
    if (pattern.name == "hearsay")
        return !any_of(log.facts, [](const LogFact& fact) { return fact.values.contains("value"); });
    const std::map<PatternRole, std::vector<LogFact>> found{
        {PatternRole::signature, log.errors}, {PatternRole::fact, log.facts}, {PatternRole::failure, log.failures}};
    return any_of(found.at(pattern.role), [&](const LogFact& fact) {
        return fact.name == pattern.name && all_of(wording.values, [&fact](const auto& value) {
                   return value_of(fact.values, value.first) == value.second;
               });
    });
}

}  // namespace

class LogPatternsTest : public QObject {
    Q_OBJECT

private slots:
    void every_wording_has_a_source_and_reads_its_example() {
        std::string mistakes;
        for (const LogPattern& pattern : records().patterns) {
            QVERIFY2(!pattern.wordings.empty(), pattern.name.c_str());
            for (const LogWording& wording : pattern.wordings) {
                if (wording.source.empty() || !matches_by_itself(wording) || !is_read_as(pattern, wording))
                    mistakes += pattern.name + ": " + std::string(wording.example) + "\n";
            }
        }
        QVERIFY2(mistakes.empty(), mistakes.c_str());
    }

    void the_word_filter_passes_over_only_what_cannot_match() {
        const auto filter = std::make_unique<WordFilter>();
        filter->add("CUDA error: out of memory (code 2)");
        for (const char* expression :
             {"cuda ERROR", "out of (?:video )?memory", "nothing|memory", "memoryy?", "errorx*: out", R"(\(code \d\))",
              R"([^)|]+memory)", "(?P<what>disk|memory) ", R"(\x63ode)", "erro{1,2}r"})
            QVERIFY2(!filter->possible_part(expression).empty(), expression);
        for (const char* expression : {"out of disk", "cuda (?:warning|notice)", R"([(|]+ kernel\.)", "(?:nothing)+"})
            QVERIFY2(filter->possible_part(expression).empty(), expression);
        COMPARE_TEXT(filter->possible_part("disk full|out of (?:disk|memory)|[|]nothing|error"),
                     "out of (?:disk|memory)|error");
    }

    void every_symptom_and_every_topic_of_the_code_has_its_pattern() {
        for (const LogPattern& pattern : records().patterns)
            QVERIFY2(pattern.role != PatternRole::signature || symptom_of(pattern.name, pattern.symptom, {}),
                     pattern.name.c_str());
        for (const std::string& topic : words(replace_all(enumerator_list(LogTopic{}), "_", "-"), ", "))
            QVERIFY2(any_of(records().patterns, [&topic](const LogPattern& each) { return each.name == topic; }),
                     topic.c_str());
    }
};

TRIAGE_TEST(LogPatternsTest)

}  // namespace triage::test

#include "log_patterns_test.moc"
