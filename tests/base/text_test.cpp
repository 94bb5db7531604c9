#include "core/base/encoding.h"
#include "core/base/paths.h"
#include "core/base/unicode.h"
#include "core/base/version.h"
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

    void every_encoding_decodes_alike_wherever_it_is_cut() {
        using namespace std::string_literals;
        const std::string text = "错误 a\n😀 b\n";
        for (const std::string& saved : {text, "\xEF\xBB\xBF" + text, "\xB4\xED\xCE\xF3 a\n\x94\x39\xFC\x36 b\n"s,
                                         "\xFF\xFE\x19\x95\xEF\x8B \0a\0\n\0\x3D\xD8\x00\xDE \0b\0\n\0"s,
                                         "\xFE\xFF\x95\x19\x8B\xEF\0 \0a\0\n\xD8\x3D\xDE\x00\0 \0b\0\n"s}) {
            for (std::size_t cut = 8; cut <= saved.size(); ++cut) {
                TextDecoder decoder;
                const std::string start = decoder.decode(saved.substr(0, cut), false);
                COMPARE_TEXT(start + decoder.decode(saved.substr(cut), true), text);
            }
        }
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
