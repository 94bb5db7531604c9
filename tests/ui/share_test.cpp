#include <QCheckBox>
#include <QClipboard>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTabBar>

#include "tests/ui/window.h"

namespace triage::test {

class ShareTest : public QObject {
    Q_OBJECT

    static SharePreview* preview_of_a_log(Window& w) {
        w.window.add_subject({.kind = ReportKind::explain,
                              .pasted_text = "a private sentence\n1\n2\n/home/zhao/a.py <b>&\nCUDA out of memory"});
        w.verdict();
        w.window.findChild<QAction*>("window.preview-shared")->trigger();
        return w.window.findChild<SharePreview*>();
    }

    static std::string shown(SharePreview* preview, int form) {
        preview->findChild<QTabBar*>()->setCurrentIndex(form);
        static_cast<void>(QTest::qWaitFor(
            [preview] { return preview->findChild<QPushButton*>("share-shown")->isEnabled(); }, 30'000));
        return preview->findChild<QPlainTextEdit*>()->toPlainText().toStdString();
    }

    static std::string complaint_on_export(Window& w, const std::string& path) {
        w.window.export_to(qt(path));
        if (!QTest::qWaitFor([&w] { return w.window.findChild<QMessageBox*>() != nullptr; }, 10'000))
            return {};
        const std::unique_ptr<QMessageBox> box(w.window.findChild<QMessageBox*>());
        return box->text().toStdString();
    }

private slots:
    void each_form_leaves_as_the_preview_shows_it() {
        Window w;
        SharePreview* preview = preview_of_a_log(w);
        for (const std::string box : {"", "window.whole-log", "window.redact"}) {
            if (!box.empty())
                preview->findChild<QCheckBox*>(qt(box))->click();
            const std::string page = shown(preview, 2);
            COMPARE_TEXT(page, text_of_html(w.exported("a.html")));
            VERIFY_CONTAINS(page, box == "window.redact" ? "/home/zhao/a.py <b>&" : "/home/USER/a.py <b>&");
            QCOMPARE(contains(page, "private"), !box.empty());
            QCOMPARE(contains(w.exported("a.html"), "private"), !box.empty());
            COMPARE_TEXT(shown(preview, 3), w.exported("a.md"));
            COMPARE_TEXT(shown(preview, 4), w.exported("a.json"));
        }
        const std::string issue = shown(preview, 0);
        QVERIFY(contains(issue, "private") && !contains(issue, "zhao"));
        shown(preview, 1);
        const QImage picture = preview->findChild<QLabel*>("shared-picture")->pixmap().toImage();
        preview->findChild<QPushButton*>("share-shown")->click();
        QTRY_COMPARE(QApplication::clipboard()->image(), picture);
        w.window.findChild<QAction*>("window.copy-for-issue")->trigger();
        QTRY_COMPARE(QApplication::clipboard()->text(), qt(issue));
    }

    void the_whole_log_is_chosen_for_one_result() {
        Window w;
        SharePreview* preview = preview_of_a_log(w);
        preview->findChild<QCheckBox*>("window.whole-log")->click();
        delete preview;
        QVERIFY(!contains(shown(preview_of_a_log(w), 2), "private"));
    }

    void an_export_replaces_what_was_agreed_but_nothing_that_was_read() {
        Window w;
        const std::string included = w.scratch.write("base.md", "torch==2.4.1\n");
        w.window.add_subject({.kind = ReportKind::check,
                              .paths = {w.scratch.write("requirements.txt", "-r base.md\n")},
                              .gpus = {"T4"}});
        w.verdict();
        VERIFY_CONTAINS(complaint_on_export(w, included), "is an input");
        COMPARE_TEXT(read_file(included), "torch==2.4.1\n");
        w.scratch.write("notes.md", "Mine");
        VERIFY_CONTAINS(w.exported("notes.md"), "GPU Triage");
        w.exported("saved.json");
        w.drop(w.scratch.path("saved.json"));
        VERIFY_CONTAINS(complaint_on_export(w, w.scratch.path("saved.json")), "is an input");
    }

    void a_dropped_compressed_report_is_a_report() {
        SKIP_WITHOUT("gzip")
        Window w;
        const std::string verdict = w.drop(w.scratch.copy(source_path("data/reports/1/inspect.json"), "r.json"));
        VERIFY_CONTAINS(verdict, "can run CUDA programs");
        w.scratch.build("gzip r.json");
        COMPARE_TEXT(w.drop(w.scratch.path("r.json.gz")), verdict);
    }
};

TRIAGE_TEST(ShareTest)

}  // namespace triage::test

#include "share_test.moc"
