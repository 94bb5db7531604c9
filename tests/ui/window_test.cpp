#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QListWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTabWidget>
#include <QTableView>
#include <QTextBlock>
#include <QTreeView>

#include "tests/support/image_builder.h"
#include "tests/ui/window.h"
#include "ui/libraries/tree_model.h"
#include "ui/look/document_view.h"
#include "ui/machine/sensor_plots.h"

namespace triage::test {

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void it_opens_inspecting_this_machine() {
        Window w;
        w.verdict();
        QVERIFY(w.window.current()->job().result()->report.machine.inspected);
    }

    void a_dropped_so_and_exe_are_checked_and_exported() {
        Window w;
        Strings paths{w.scratch.copy(source_path("data/seeds/elf/library"), "libsample.so")};
        if (has_program("x86_64-w64-mingw32-gcc"))
            w.scratch.build("CC=x86_64-w64-mingw32-gcc; exe hello.exe 'int main(){return puts(\"hello\");}'");
        paths.push_back(has_program("x86_64-w64-mingw32-gcc")
                            ? w.scratch.path("hello.exe")
                            : w.scratch.copy(source_path("data/seeds/pe/library"), "hello.exe"));
        for (const std::string& path : paths) {
            w.drop(path);
            VERIFY_CONTAINS(lower(w.exported("report.html")), path.ends_with(".so") ? "libc.so.6" : "kernel32.dll");
        }
        VERIFY_CONTAINS(w.drop(w.scratch.write("empty.dll", "")), "is empty");
    }

    void a_dropped_image_is_checked_and_another_of_its_platforms_can_be_chosen() {
        Window w;
        std::vector<Entry> members;
        nlohmann::json manifests;
        for (const char* cpu : {"arm64", "amd64"})
            manifests.push_back(
                MadeUpImage{.layers = {tar_of({{"etc/a", ""}})}, .cpu = cpu}.add_blobs(members, "app:1"));
        w.drop(w.scratch.write("app.tar", tar_of(with_index(members, manifests))));
        w.choose_gpu("RTX 4090");
        auto* choice = w.find<QComboBox>("image");
        QCOMPARE(choice->currentText(), "app:1 linux/amd64");
        QTest::keyClick(choice, Qt::Key_Up);
        VERIFY_CONTAINS(w.verdict(), "for arm64 processors");
        for (DocumentView* view : w.window.findChildren<DocumentView*>()) {
            if (view->isVisible() && view->toPlainText().contains("About this finding"))
                emit view->anchorClicked(QUrl("#page-loader.wrong-architecture"));
        }
        auto* page = w.window.findChild<QDialog*>();
        QVERIFY(page != nullptr && page->findChild<DocumentView*>()->toPlainText().contains("exec format error"));
    }

    void a_dropped_script_runs_only_once_its_command_is_accepted_and_can_be_stopped() {
        SKIP_WITHOUT("sh")
        Window w;
        w.scratch.build(
            "printf '#!/bin/sh\\ntouch ran; echo \"<b>50%%\\rready\"; sleep 600' >'my job.sh'; chmod +x *.sh");
        w.drop(w.scratch.path("my job.sh"));
        w.find<QPushButton>("run-and-watch")->click();
        auto* dialog = w.window.findChild<QDialog*>();
        VERIFY_CONTAINS(dialog->findChild<QLineEdit*>("command")->text().toStdString(), "my job.sh");
        QVERIFY(!QFile::exists(qt(w.scratch.path("ran"))));
        dialog->accept();
        QTRY_COMPARE_WITH_TIMEOUT(w.find<QPlainTextEdit>("output")->toPlainText(), "ready\n", 30'000);
        QVERIFY(QFile::exists(qt(w.scratch.path("ran"))));
        w.find<QPushButton>("stop")->click();
        VERIFY_CONTAINS(w.verdict(), "interrupted");
    }

    void it_says_what_to_install() {
        Window w;
        w.window.findChild<QPushButton*>("what-to-install")->click();
        auto* dialog = w.window.findChild<QDialog*>();
        dialog->findChild<QLineEdit*>("python")->setText("3.11");
        dialog->findChild<QLineEdit*>("other-gpu")->setText("GTX 1080");
        dialog->accept();
        VERIFY_CONTAINS(w.verdict(), "+cu126");
    }

    void another_target_is_judged_without_the_file() {
        Window w;
        const std::string path = w.scratch.copy(source_path("data/driver/cu13.0-sm_90.fatbin"), "k.fatbin");
        w.drop(path);
        QVERIFY(QFile::remove(qt(path)));
        VERIFY_CONTAINS(w.choose_gpu("P40"), "no code for Tesla P40");
        VERIFY_CONTAINS(w.choose_gpu("H100"), "Nothing found");
        w.choose_gpu("RTX 6000");
        VERIFY_CONTAINS(w.find<QLabel>("refusal")->text().toStdString(), "ambiguous");
    }

    void a_paste_is_explained_saved_reopened_and_translated() {
        Window w;
        QApplication::clipboard()->setText("Tesla T4: <b>CUDA out of memory</b>");
        QTest::keyClick(&w.window, Qt::Key_V, Qt::ControlModifier);
        const std::string verdict = w.verdict();
        VERIFY_CONTAINS(verdict, "ran out of memory");
        w.window.current()->go_to("line-1");
        QCOMPARE(w.find<QTabWidget>("pages")->currentWidget()->objectName(), "log");
        VERIFY_CONTAINS(w.find<DocumentView>("log")->toPlainText().toStdString(), "<b>CUDA");
        w.exported("saved.json");
        COMPARE_TEXT(w.drop(w.scratch.path("saved.json")), verdict);
        VERIFY_CONTAINS(w.find<QLabel>("context")->text().toStdString(), "Saved report, made 20");
        w.window.findChild<QAction*>("window.chinese")->trigger();
        QTRY_VERIFY(contains(w.verdict(), "显存不足"));
        if (!QFile::exists(":/qtbase_zh_CN.qm"))
            QSKIP("Qt's Chinese translation was not found when this was built");
        QCOMPARE(QDialogButtonBox(QDialogButtonBox::Cancel).buttons().at(0)->text(), "取消");
    }

    void an_error_is_pasted_past_a_field_and_a_name_into_it() {
        Window w;
        w.verdict();
        auto* field = w.find<QLineEdit>("find");
        field->setFocus();
        QApplication::clipboard()->setText("RTX 4090");
        QTest::keyClick(field, Qt::Key_V, Qt::ControlModifier);
        QCOMPARE(field->text(), "RTX 4090");
        QApplication::clipboard()->setText("RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB");
        QTest::keyClick(field, Qt::Key_V, Qt::ControlModifier);
        VERIFY_CONTAINS(w.verdict(), "ran out of memory");
    }

    void a_log_file_is_read_again_in_a_chosen_encoding() {
        Window w;
        w.drop(w.scratch.write("short.log", "\xD5\xD2\xB2\xBB\xB5\xBD cublas64_11.dll"));
        w.find<QComboBox>("encoding")->setCurrentText("GB18030");
        COMPARE_TEXT(w.window.current()->job().request().encoding, "GB18030");
        VERIFY_CONTAINS(w.verdict(), "cublas64_11.dll is missing");
    }

    void a_pasted_picture_gets_a_hint() {
        Window w;
        QApplication::clipboard()->setImage(QImage(8, 8, QImage::Format_RGB32));
        w.window.findChild<QPushButton*>("explain")->click();
        VERIFY_CONTAINS(w.window.findChild<QMessageBox*>()->text().toStdString(), "Ctrl+C");
    }

    void a_simulated_fix_stays_in_view_and_out_of_the_report() {
        Window w;
        w.drop_stale_program();
        QVERIFY(w.find<QTreeView>("tree")->currentIndex().data().toString().contains("cudart"));
        w.find<QPushButton>("try-fix")->click();
        QTRY_VERIFY(w.find<DocumentView>("simulation")->toPlainText().contains("Its libraries load"));
        VERIFY_CONTAINS(w.find<DocumentView>("simulation")->toPlainText().toStdString(),
                        os::is_windows ? "An old cudart64_110.dll" : "An old libcudart");
        QVERIFY(w.find<QTextEdit>("command")->isVisible());
        VERIFY_CONTAINS(w.exported("report.json"), R"("status": "error")");
    }

    void checking_again_opens_with_still_there_or_fixed() {
        Window w;
        const std::string stale = w.drop_stale_program();
        // This window would never see a variable that is set in a terminal.
        QVERIFY(!w.find<QPushButton>("done-check-again")->isVisible());
        w.find<QPushButton>("again")->click();
        QVERIFY(w.verdict().starts_with("Still there"));
        QVERIFY(QFile::remove(qt(stale)));
        w.find<QPushButton>("again")->click();
        QVERIFY2(w.verdict().starts_with("Fixed. "), w.verdict().c_str());
    }

    void a_mistyped_gpu_leaves_the_result() {
        Window w;
        w.drop_stale_program();
        const std::string answer = w.verdict();
        COMPARE_TEXT(w.choose_gpu("Voodoo 2"), answer);
        VERIFY_CONTAINS(w.find<QLabel>("refusal")->text().toStdString(), "Voodoo 2");
        w.choose_gpu("T4");
        QVERIFY(w.find<QLabel>("refusal")->text().isEmpty());
    }

    void the_tree_fills_a_small_window_and_sets_needs_beside_exports() {
        Window w;
        // 1920x1080 at 200%, less the system's bars.
        w.window.resize(960, 480);
        w.drop_stale_program();
        w.window.current()->go_to("libraries");
        const auto* tree = w.find<QTreeView>("tree");
        QTRY_VERIFY(tree->viewport()->height() / tree->visualRect(tree->currentIndex()).height() >= 12);
        QCOMPARE(w.window.height(), 480);
        COMPARE_TEXT(tree->currentIndex().siblingAtColumn(TreeModel::machine_column).data().toString().toStdString(),
                     "x86-64");
        const auto* needed = w.find<QTableView>("needed");
        QTRY_VERIFY(needed->isVisible() && needed->model()->index(0, 0).data().toString().contains("cudaMallocAsync"));
        QVERIFY(needed->model()->index(0, 0).data().toString().contains("missing"));
        QVERIFY(w.find<QTableView>("exports")->model()->rowCount() > 0);
        w.window.current()->go_to("findings");
        QTest::qWait(50);
        QCOMPARE(w.window.height(), 480);
    }

    void find_counts_and_reaches_what_is_folded() {
        Window w;
        w.window.add_subject(
            {.kind = ReportKind::explain, .pasted_text = "C:\\app> set CUDA_VISIBLE_DEVICES=-1\nCUDA_ERROR_NO_DEVICE"});
        w.verdict();
        w.find<QPushButton>("cmd")->click();
        auto* words = w.find<QLineEdit>("find");
        words->setText("no such words");
        COMPARE_TEXT(w.find<QLabel>("find-count")->text().toStdString(), "Not found");
        words->setText("remove-item");
        COMPARE_TEXT(w.find<QLabel>("find-count")->text().toStdString(), "Found: 1");
        QTest::keyClick(words, Qt::Key_Return);
        COMPARE_TEXT(w.find<QTextEdit>("command")->textCursor().selectedText().toStdString(), "Remove-Item");
    }

    void results_come_back_after_a_restart_until_they_are_cleared() {
        const Scratch home;
        const ScopedVariable state(os::is_windows ? "LOCALAPPDATA" : "XDG_STATE_HOME", home.path());
        QSettings store(qt(home.path("settings.ini")), QSettings::IniFormat);
        const auto finished = [](MainWindow& window) {
            static_cast<void>(QTest::qWaitFor([&] { return !window.current()->job().running(); }, 60'000));
            return window.current()->findChild<QLabel*>("summary")->text();
        };
        QString pasted;
        {
            MainWindow window(store);
            window.add_subject({.kind = ReportKind::explain, .pasted_text = "CUDA error: out of memory"});
            pasted = finished(window);
            window.open_path(qt(program));
            finished(window);
        }
        {
            MainWindow window(store);
            auto* list = window.findChild<QListWidget*>("subjects");
            QCOMPARE(list->count(), 3);
            list->setCurrentRow(1);
            QCOMPARE(finished(window), pasted);
            VERIFY_CONTAINS(window.current()->findChild<QLabel*>("context")->text().toLower().toStdString(), "saved");
            list->setCurrentRow(2);
            finished(window);
            window.current()->findChild<QPushButton*>("again")->click();
            QCOMPARE(window.current()->job().request().paths, Strings{program});
            finished(window);
            window.findChild<QAction*>("window.clear-results")->trigger();
            QCOMPARE(list->count(), 1);
        }
        QCOMPARE(MainWindow(store).findChild<QListWidget*>("subjects")->count(), 1);
    }

    void a_kept_result_of_format_1_opens_whole() {
        const Scratch home;
        const ScopedVariable state(os::is_windows ? "LOCALAPPDATA" : "XDG_STATE_HOME", home.path());
        home.copy(source_path("data/results/1/0a.ini"), "gputriage/results/0a.ini");
        QSettings store(qt(home.path("settings.ini")), QSettings::IniFormat);
        store.setValue("results", QStringList{"0a", "../gone"});
        const std::vector<KeptResult> kept = KeptResults(store).all();
        QCOMPARE(kept.size(), 1U);
        QCOMPARE(kept[0].listed.status, Status::error);
        const Request request = kept[0].original.value_or(Request());
        COMPARE_TEXT(
            join({name_of(request.kind), join(request.paths, ""), join(request.gpus, "+"), request.driver}, " "),
            "check /opt/app/run T4+A100 550.54");
    }

    void help_opens_the_manual_and_follows_its_links() {
        Window w;
        w.window.findChild<QAction*>("window.manual")->trigger();
        auto* page = w.window.findChild<QTextBrowser*>("manual-page");
        QCOMPARE(page->document()->begin().blockFormat().headingLevel(), 1);
        emit page->anchorClicked(QUrl("findings/cuda.no-driver.md"));
        VERIFY_CONTAINS(page->toPlainText().toStdString(), "cuda.no-driver");
        const auto* pages = w.window.findChild<QListWidget*>("manual-pages");
        QCOMPARE(pages->count(), 16);
    }

    void sensors_are_read_only_while_they_are_seen() {
        const ScopedVariable mode("GPUTRIAGE_FAKE", "busy");
        const ScopedVariable drivers(library_path, fixture_path("drivers"));
        Window w;
        w.verdict();
        const auto* plots = w.find<QWidget>("sensors");
        QTRY_VERIFY(plots->accessibleDescription().contains("Load 80%"));
        for (const char* reading : {"Clock 1531 MHz", "Temperature 96 °C", "python"})
            VERIFY_CONTAINS(plots->accessibleDescription().toStdString(), reading);
        const QSignalSpy readings(w.find<SensorFeed>(""), &SensorFeed::read);
        w.drop(program);
        QTest::qWait(300);
        const qsizetype when_hidden = readings.count();
        QTest::qWait(1500);
        QCOMPARE(readings.count(), when_hidden);
    }

    void the_shell_switch_decides_what_is_copied() {
        Window w;
        w.window.add_subject(
            {.kind = ReportKind::explain, .pasted_text = "C:\\app> set CUDA_VISIBLE_DEVICES=-1\nCUDA_ERROR_NO_DEVICE"});
        VERIFY_CONTAINS(w.verdict(), "Probably: ");
        for (const auto& [shell, start] : {std::pair("PowerShell", "Remove-Item"), {"cmd", "set "}}) {
            w.find<QPushButton>(shell)->click();
            w.find<QPushButton>("copy")->click();
            VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), start);
        }
    }

    void what_is_copied_for_sharing_is_masked() {
        Window w;
        w.window.findChild<QAction*>("window.redact")->trigger();
        w.window.add_subject(
            {.kind = ReportKind::explain, .pasted_text = "ImportError: /home/zhao/x.so: undefined symbol: f"});
        w.verdict();
        QApplication::clipboard()->clear();
        w.window.findChild<QAction*>("window.copy-for-issue")->trigger();
        QTRY_VERIFY(QApplication::clipboard()->text().contains("/home/USER/x.so"));
        QVERIFY(!QApplication::clipboard()->text().contains("zhao"));
        const QString copied = QApplication::clipboard()->text();
        w.window.findChild<QAction*>("window.preview-shared")->trigger();
        QTRY_VERIFY(w.window.findChild<QPlainTextEdit*>("shared-text") != nullptr);
        QTRY_COMPARE(w.window.findChild<QPlainTextEdit*>("shared-text")->toPlainText(), copied);
        w.window.findChild<QAction*>("window.copy-picture")->trigger();
        QTRY_COMPARE(QApplication::clipboard()->image().width(), 1800);
    }

    void variables_are_taken_as_people_paste_them() {
        Window w;
        w.drop_stale_program();
        w.find<QPushButton>("environment")->click();
        auto* dialog = w.window.findChild<QDialog*>();
        auto* lines = dialog->findChild<QPlainTextEdit*>();
        lines->setPlainText("CUDA_VISIBLE_DEVICES 0");
        dialog->accept();
        VERIFY_CONTAINS(dialog->findChild<QMessageBox*>()->text().toStdString(),
                        "sets no variable: CUDA_VISIBLE_DEVICES 0");
        const ScopedVariable old("D", "old");
        lines->setPlainText("export A=\"1\"\n# note\nset \"B=a b\"\n$env:C = '$C'\nset D=new;%D%");
        dialog->accept();
        const Values& set = w.window.current()->job().request().environment;
        COMPARE_TEXT(join({set.at("A"), set.at("B"), set.at("C"), set.at("D")}, "|"), "1|a b|$C|new;old");
    }

    void a_dropped_script_stands_for_its_environment() {
        Window w;
        w.scratch.write(".venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.11.2\n");
        w.scratch.write(".venv/lib/python3.11/site-packages/a-1.dist-info/METADATA", "Name: a\nVersion: 1\n");
        w.drop(w.scratch.write("train.py", "import a\n"));
        QCOMPARE(w.window.current()->job().result()->report.environments.size(), 1U);
    }

    void the_list_sorts_and_missing_imports_are_marked() {
        Window w;
        const std::string stale = w.drop_stale_program();
        w.window.current()->go_to("libraries");
        w.find<QCheckBox>("as-list")->click();
        auto* list = w.find<QTreeView>("module-list");
        QVERIFY(list->model()->index(0, 0).data().toString().contains("cudart"));
        list->findChild<QAction*>("window.copy-path")->trigger();
        COMPARE_TEXT(paths::with_slashes(QApplication::clipboard()->text().toStdString()), stale);
        list->sortByColumn(4, Qt::AscendingOrder);
        QCOMPARE(list->model()->index(0, 0).data().toString(), "program.exe");
        list->setCurrentIndex(list->model()->index(0, 0));
        const QAbstractItemModel* imports = w.find<QAbstractItemView>("imports")->model();
        QTRY_VERIFY(imports->index(0, 0).data().toString().contains("symbol missing"));
        QVERIFY(imports->index(0, 0).data().toString().contains("cudaMallocAsync") &&
                !imports->index(1, 0).data().toString().contains("missing"));
        list->sortByColumn(1, Qt::DescendingOrder);
        list->setCurrentIndex(list->model()->index(0, 0));
        list->findChild<QAction*>("window.who-needs")->trigger();
        QTRY_VERIFY(w.find<DocumentView>("library-details")->toPlainText().contains("program.exe"));
    }

    void the_grid_starts_with_the_users_gpu_and_the_newest() {
        Window w;
        w.drop(source_path("data/driver/cu13.0-sm_90.fatbin"));
        w.choose_gpu("P40");
        const QAbstractItemModel* grid = w.find<QTableView>("grid")->model();
        QCOMPARE(grid->headerData(0, Qt::Horizontal).toString() + grid->headerData(1, Qt::Horizontal).toString(),
                 "Tesla P40\ntargetRTX 50\n12.0");
        QCOMPARE(grid->headerData(0, Qt::Vertical).toString(), "cu13.0-sm_90.fatbin");
    }

    void this_machines_facts_change_the_answer_to_a_log() {
        const ScopedVariable path(library_path, fixture_path("drivers"));
        Window w;
        w.window.add_subject({.kind = ReportKind::explain,
                              .pasted_text = "CUDA error: no kernel image is available for execution on the device"});
        QVERIFY(!contains(w.verdict(), "P40"));
        VERIFY_CONTAINS(w.choose_gpu("This machine"), "Tesla P40");
    }

    void a_text_of_unknown_origin_gets_one_question() {
        const ScopedVariable path(library_path, fixture_path("drivers"));
        Window w;
        w.window.add_subject(
            {.kind = ReportKind::explain, .pasted_text = "CUDA error: no CUDA-capable device is detected"});
        QVERIFY(!contains(w.verdict(), "in order here"));
        w.find<QPushButton>("yes-look")->click();
        VERIFY_CONTAINS(w.verdict(), "in order here");
        QVERIFY(!w.find<QFrame>("from-here")->isVisible());
    }

    void a_hung_driver_is_named_and_can_be_cancelled() {
        const ScopedVariable mode("GPUTRIAGE_FAKE", "hang");
        const ScopedVariable path(os::is_windows ? "PATH" : "LD_LIBRARY_PATH", fixture_path("drivers"));
        Window w;
        w.window.add_subject({.kind = ReportKind::conv, .cudnn = fixture_path("cudnn")});
        QTRY_VERIFY(contains(w.window.current()->job().stage().subject, "cuInit"));
        w.find<QPushButton>("cancel")->click();
        VERIFY_CONTAINS(w.verdict(), "Cancelled");
    }

    void every_model_passes_the_model_tester() {
        Window w;
        w.scratch.copy(source_path("data/seeds/elf/library"), "folder/libsample.so");
        w.scratch.copy(program, "folder/program");
        w.drop(w.scratch.path("folder"));
        std::vector<std::unique_ptr<QAbstractItemModelTester>> testers;
        for (const char* name : {"tree", "module-list", "grid", "imports", "exports"})
            testers.push_back(std::make_unique<QAbstractItemModelTester>(w.find<QAbstractItemView>(name)->model()));
        w.choose_gpu("P40");
        QCOMPARE(w.find<QAbstractItemView>("tree")->model()->rowCount(), 2);
        w.find<QLineEdit>("tree-search")->setText("SAMPLE");
        QCOMPARE(w.find<QAbstractItemView>("tree")->model()->rowCount(), 1);
        QTRY_VERIFY(w.find<QAbstractItemView>("exports")->model()->rowCount() >= 2);
    }

    void saved_settings_open_whole() {
        const Scratch scratch;
        QSettings store(qt(scratch.copy(source_path("data/settings/1.ini"), "s.ini")), QSettings::IniFormat);
        Settings::load(store).save(store);
        const Settings settings = Settings::load(store);
        QVERIFY(settings.language == Language::chinese && settings.theme == Theme::dark && !settings.redact &&
                !settings.geometry.isEmpty());
        QCOMPARE(settings.recent, QStringList({"/opt/app/run", "/opt/模型/a.whl"}));
    }
};

TRIAGE_TEST(WindowTest)

}  // namespace triage::test

#include "window_test.moc"
