#include "core/knowledge/knowledge.h"
#include "core/os/files.h"
#include "core/present/finding_page.h"
#include "tests/support/harness.h"

namespace triage::test {

class FindingPagesTest : public QObject {
    Q_OBJECT

    static bool is_current(const std::string& relative, const std::string& text) {
        const std::string path = source_path("../" + relative);
        if (qEnvironmentVariableIsSet("GPUTRIAGE_UPDATE_DOCS"))
            os::write_atomically(path, text);
        return read_file(path) == text;
    }

private slots:
    void the_messages_on_a_page_lead_to_its_finding() {
        for (const std::string& id : finding_ids()) {
            const Strings messages = usual_messages(id);
            // Further down, a rule may find that a message means another fault, as a missing libcuda means no driver.
            const std::size_t leading = std::max<std::size_t>(fault_record(id)->searched.size(), 1);
            for (std::size_t i = 0; i < std::min(messages.size(), leading); ++i)
                COMPARE_TEXT(explain(messages[i]).findings.at(0).id, id);
        }
    }

    void the_manual_has_each_page() {
        for (const std::string& id : finding_ids()) {
            std::string text;
            for (const Language language : {Language::english, Language::chinese}) {
                Document page = finding_page(id, language);
                QVERIFY2(!page.headline.empty() && !plain_text(page.chapters.back().blocks.at(0).line).empty(),
                         id.c_str());
                if (language == Language::english)
                    text = "# " + std::string(after(before(to_markdown(page), "**\n"), " ")) + "\n\n`" + id + "`\n";
                else
                    std::erase_if(page.chapters, [](const Chapter& chapter) { return chapter.id == "messages"; });
                const std::string markdown = to_markdown(page);
                text += markdown.substr(std::min(markdown.find("\n## "), markdown.size()));
            }
            QVERIFY2(is_current("docs/findings/" + id + ".md", text), "run this test with GPUTRIAGE_UPDATE_DOCS=1");
        }
    }

    void every_page_of_a_fault_has_a_fix() {
        const Strings notes{
            "cuda.code-not-judged",        "cuda.jit-compile",    "cuda.oldest-driver", "cuda.trial-disagrees",
            "image.forward-compatibility", "loader.host-symbols", "loader.not-checked", "log.harmless"};
        for (const std::string& id : finding_ids())
            QVERIFY2(has(notes, id) || contains(to_markdown(finding_page(id, Language::english)), "**Fix"), id.c_str());
    }

    void the_command_line_shows_a_page() {
        VERIFY_CONTAINS(run_gputriage({"finding"}).output, "cuda.no-kernel-image\n");
        VERIFY_CONTAINS(run_gputriage({"finding", "cuda.no-kernel-image"}).output, "no kernel image");
        QCOMPARE(run_gputriage({"finding", "cuda.nothing"}).status, 2);
    }
};

TRIAGE_TEST(FindingPagesTest)

}  // namespace triage::test

#include "finding_pages_test.moc"
