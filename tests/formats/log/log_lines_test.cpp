#include "core/formats/log/log_lines.h"

#include <random>

#include "tests/support/harness.h"

namespace triage::test {
namespace {

const std::string chinese = "由于找不到 cudart64_110.dll，无法继续执行代码。重新安装程序可能会解决此问题。😀\n";
const std::string chinese_as_gb18030 =
    "\xD3\xC9\xD3\xDA\xD5\xD2\xB2\xBB\xB5\xBD cudart64_110.dll\xA3\xAC\xCE\xDE\xB7\xA8\xBC\xCC\xD0\xF8\xD6\xB4\xD0\xD0"
    "\xB4\xFA\xC2\xEB\xA1\xA3\xD6\xD8\xD0\xC2\xB0\xB2\xD7\xB0\xB3\xCC\xD0\xF2\xBF\xC9\xC4\xDC\xBB\xE1"
    "\xBD\xE2\xBE\xF6\xB4\xCB\xCE\xCA\xCC\xE2\xA1\xA3\x94\x39\xFC\x36\n";

struct Reading {
    std::string text;
    std::string guess;
};

Reading read_lines(std::string_view bytes, const std::string& encoding = {}, std::size_t piece_size = 262144) {
    Strings lines;
    LogLines reader("log", encoding, [&lines](int, std::string_view line) { lines.emplace_back(line); });
    for (std::size_t at = 0; at < bytes.size(); at += piece_size)
        reader.feed(bytes.substr(at, piece_size));
    reader.finish();
    return {join(lines, "\n"), reader.detected_encoding()};
}

std::string refusal_of(std::string_view bytes, const std::string& encoding = {}) {
    try {
        read_lines(bytes, encoding, 100);
    } catch (const Failure& failure) {
        return failure.key();
    }
    return {};
}

std::string as_utf16(const std::string& text, bool big_endian) {
    std::string bytes;
    // Qt would drop a byte-order mark that comes first.
    for (const QChar unit : QString::fromStdString(" " + text).mid(1)) {
        bytes += static_cast<char>(big_endian ? unit.row() : unit.cell());
        bytes += static_cast<char>(big_endian ? unit.cell() : unit.row());
    }
    return bytes;
}

std::string repeated(const std::string& text, std::size_t bytes) {
    std::string all;
    while (all.size() < bytes)
        all += text;
    return all;
}

std::string english(std::size_t bytes) {
    return repeated("epoch 1 step 20 cuda:0 loss 0.25\n", bytes);
}

}  // namespace

class LogLinesTest : public QObject {
    Q_OBJECT

private slots:
    void ascii_and_unicode_are_read_as_they_were_saved() {
        const std::string mark = "\uFEFF";
        for (const std::string& text : {english(100), english(100) + chinese, english(100) + "José\n"}) {
            for (const std::string& saved : {text, mark + text, as_utf16(mark + text, false),
                                             as_utf16(mark + text, true), as_utf16(text, false), as_utf16(text, true)})
                COMPARE_TEXT(read_lines(saved).text, text);
        }
    }

    void gb18030_is_a_guess() {
        const Reading reading = read_lines(chinese_as_gb18030);
        COMPARE_TEXT(reading.text, chinese);
        COMPARE_TEXT(reading.guess, "GB18030");
    }

    void a_stray_byte_spoils_no_ascii() {
        const std::string line = "parallel_for failed: cudaErrorNoKernelImageForDevice ";
        for (const char* stray : {"\xFF", "\xE9", "\x81", "\xFF\xFE"}) {
            const Reading reading = read_lines(line + stray + "\n" + line);
            QVERIFY(reading.text.starts_with(line) && reading.text.ends_with("\n" + line));
            QVERIFY(!reading.guess.empty());
        }
    }

    void a_named_encoding_mends_a_wrong_guess() {
        const std::string saved = "\xD5\xD2\xB2\xBB\xB5\xBD cublas64_11.dll";
        const Reading guessed = read_lines(saved);
        VERIFY_CONTAINS(guessed.text, " cublas64_11.dll");
        QVERIFY(!guessed.guess.empty());
        for (const char* name : {"GB18030", "gbk", "GB2312", "cp936"}) {
            const Reading named = read_lines(saved, name);
            COMPARE_TEXT(named.text, "找不到 cublas64_11.dll");
            COMPARE_TEXT(named.guess, "");
        }
    }

    void every_encoding_that_the_window_offers_is_known() {
        for (const auto& [name, saved, text] : {std::tuple("UTF-8", "\xEF\xBB\xBF中", "中"),
                                                {"Big5", "\xA4\xA4", "中"},
                                                {"UTF-16LE", "\xFF\xFE\x2D\x4E", "中"},
                                                {"Shift_JIS", "\x92\x86\\", "中\\"},
                                                {"windows-1252", "\x80", "€"}})
            COMPARE_TEXT(read_lines(saved, name).text, text);
        COMPARE_TEXT(refusal_of("text", "GB18031"), "error.encoding-unknown");
    }

    void the_first_chinese_may_come_late() {
        const std::string start = english(1000) + '\0' + english(200'000);
        const std::string text = start + chinese + english(1'000'000);
        for (const std::string& saved : {text, as_utf16("\uFEFF" + text, false)})
            QVERIFY(read_lines(saved).text == replace_all(text, {"\0", 1}, ""));
    }

    void no_character_is_lost_between_pieces() {
        const std::string start = english(100);
        const std::string text = start + repeated(chinese, chinese.size() * 1000);
        for (const std::string& saved : {text, start + repeated(chinese_as_gb18030, chinese_as_gb18030.size() * 1000),
                                         as_utf16("\uFEFF" + text, false), as_utf16(text, true)}) {
            for (const std::size_t piece_size : {std::size_t{1}, std::size_t{7}, start.size() + 1})
                QVERIFY(read_lines(saved, {}, piece_size).text == text);
        }
    }

    void a_character_cut_off_at_the_end_is_marked() {
        COMPARE_TEXT(read_lines(chinese + "\xE9\x94").text, chinese + "\uFFFD");
    }

    void binary_input_is_refused_in_small_pieces_too() {
        std::mt19937 chance(1);
        std::string noise(20'000, '\0');
        COMPARE_TEXT(refusal_of(noise), "error.log-binary");
        for (char& byte : noise)
            byte = static_cast<char>(chance());
        COMPARE_TEXT(refusal_of(noise), "error.log-binary");
        COMPARE_TEXT(refusal_of(english(200) + noise), "error.log-binary");
    }
};

TRIAGE_TEST(LogLinesTest)

}  // namespace triage::test

#include "log_lines_test.moc"
