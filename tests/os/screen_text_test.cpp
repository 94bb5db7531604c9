#include "core/os/watch/screen_text.h"

#include "tests/support/harness.h"

namespace triage::test {

class ScreenTextTest : public QObject {
    Q_OBJECT

private slots:
    void a_painted_screen_gives_the_same_lines_however_it_is_cut() {
        // Colours, a gap, and a line that wraps on the last row of a screen 10 wide.
        const std::string painting = "\x1b[?25l\x1b[31mError:\x1b[m\x1b[2Cno\r\ncudart64_1\r\n\x1b[29;10H12.dll\r\n";
        for (std::size_t cut = 0; cut <= painting.size(); ++cut) {
            os::ScreenText screen;
            std::string text = screen.take(painting.substr(0, cut), 10);
            text += screen.take(painting.substr(cut), 10);
            COMPARE_TEXT(text + screen.finish(), "Error:  no\r\ncudart64_12.dll\r\n\n");
        }
    }
};

TRIAGE_TEST(ScreenTextTest)

}  // namespace triage::test

#include "screen_text_test.moc"
