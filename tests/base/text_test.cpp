#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/base/unicode.h"
#include "core/base/version.h"
#include "core/model/json.h"
#include "core/os/files.h"
#include "core/os/system.h"
#include "tests/support/harness.h"

namespace triage::test {

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void versions_compare_as_numbers() {
        QVERIFY(Version("535.104.05") > Version("535.54.03"));
        COMPARE_TEXT(Version("450.80.02").text(), "450.80.02");
        COMPARE_TEXT(Version::from_cudnn(8907).text(), "8.9.7");
        COMPARE_TEXT(Version::from_cudnn(91900).text(), "9.19.0");
        COMPARE_TEXT(Version::from_cuda(11020).text(), "11.2");
    }

    void text_is_decoded_unasked() {
        using namespace std::string_literals;
        const std::string text = "错误 a\n😀 b\n";
        for (const std::string& saved :
             {text, "\xEF\xBB\xBF" + text, "\xFF\xFE\x19\x95\xEF\x8B \0a\0\n\0\x3D\xD8\x00\xDE \0b\0\n\0"s,
              "\xFE\xFF\x95\x19\x8B\xEF\0 \0a\0\n\xD8\x3D\xDE\x00\0 \0b\0\n"s}) {
            COMPARE_TEXT(decode_text(saved), text);
            COMPARE_TEXT(decode_unicode(saved), text);
        }
        COMPARE_TEXT(decode_text({}) + decode_unicode({}), "");
    }

    void a_saved_report_keeps_its_few_accents() {
        std::string prose;
        for (int count = 0; count < 2000; ++count)
            prose += " and the testing of the thing in the morning";
        const Scratch scratch;
        for (const std::string& text : {"José" + prose, prose + "驱动"}) {
            Report report = explain("no kernel image is available");
            report.findings.at(0).values["path"] = text;
            COMPARE_TEXT(value(load_report(scratch.write("report.json", report_to_json(report))), "path"), text);
        }
    }

    void characters_are_stepped_and_measured() {
        std::string_view text = "\xE9\x94!😀";
        for (const char32_t expected : {replacement_character, replacement_character, U'!', U'😀'})
            QCOMPARE(take_character(text), expected);
        QCOMPARE(character_count("é错😀"), 3U);
        QCOMPARE(display_width("é错，😀ｱ"), 8U);
        COMPARE_TEXT(std::string(utf8_prefix("错误", 5)), "错");
        COMPARE_TEXT(utf16_to_utf8("\x19\x95\x3D\xD8\x01\xDE\x3D\xD8!"), "错😁\uFFFD");
    }

    void control_characters_are_spelt_out() { COMPARE_TEXT(printable("a\x1b[2J\xff\n好"), "a\\x1b[2J\\xff\\x0a好"); }

    void paths_are_tidied() {
        COMPARE_TEXT(paths::normalise("/a/./b//../../../c"), "/c");
        COMPARE_TEXT(paths::normalise("a/../../b"), "../b");
        QVERIFY(!paths::is_inside("/opt/app2", "/opt/app"));
    }

    void a_quoted_word_reaches_the_shell_unchanged() {
        SKIP_WITHOUT("bash")
        for (const std::string word : {"$(reboot)", "a b'c\"d", "`x`;y", "\x1b[31m\n", "中文 *"})
            COMPARE_TEXT(Scratch().shell("printf %s " + quote_sh(word)).output, word);
        COMPARE_TEXT(quote_powershell("it's $(x)"), "'it''s $(x)'");
        QVERIFY(!is_safe_in_cmd_quotes("%PATH%"));
    }

    void a_file_that_shrinks_is_an_error_and_no_crash() {
        if (os::is_windows)
            QSKIP("Windows does not let a file shrink under this reader");
        const Scratch scratch;
        const auto file = os::open_file(scratch.write("a", std::string(100'000, 'x')));
        scratch.write("a", "x");
        QVERIFY_THROWS_EXCEPTION(FormatError, file->read(50'000, 8, "table"));
    }
};

TRIAGE_TEST(TextTest)

}  // namespace triage::test

#include "text_test.moc"
