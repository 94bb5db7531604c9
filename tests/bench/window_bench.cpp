// Prints the time to first paint and the longest stall of the UI thread. Usage: window-bench FOLDER LIBRARY
#include <QApplication>
#include <QCheckBox>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QScrollBar>
#include <QTabWidget>
#include <QTableView>
#include <QTemporaryDir>
#include <QTextStream>
#include <QThread>
#include <QTimer>
#include <QTreeView>
#include <ctime>
#include <source_location>

#include "ui/frame/main_window.h"
#include "ui/result/subject_view.h"

namespace {

using namespace triage::ui;

/// Does things as the event loop would, and remembers the longest that any took.
class Stopwatch {
public:
    template <class Action>
    void step(Action action, std::source_location place = std::source_location::current()) {
        QElapsedTimer timer;
        timer.start();
        action();
        QApplication::processEvents();
        longest_ = std::max(longest_, timer.elapsed());
        if (timer.elapsed() > 15)
            qDebug("line %u: %lld ms", place.line(), timer.elapsed());
    }

    template <class Condition>
    void wait_until(Condition condition) {
        while (!condition())
            step([] { QThread::msleep(1); });
    }

    void filter_and_scroll(QLineEdit* filter, QAbstractItemView* view) {
        for (const char* text : {"l", "li", "99", ""})
            step([&] { filter->setText(text); });
        for (int tenth = 0; tenth <= 10; ++tenth)
            step([&] { view->verticalScrollBar()->setValue(view->verticalScrollBar()->maximum() / 10 * tenth); });
    }

    qint64 take() { return std::exchange(longest_, 0); }

private:
    qint64 longest_ = 0;
};

SubjectView* open_tree(MainWindow& window, const QString& path, Stopwatch& watch) {
    watch.step([&] { window.open_path(path); });
    SubjectView* view = window.current();
    watch.wait_until([view] { return !view->job().running(); });
    watch.step([view] { view->go_to("libraries"); });
    return view;
}

}  // namespace

int main(int count, char** values) {
    QElapsedTimer since_start;
    since_start.start();
    const QApplication application(count, values);
    const QTemporaryDir folder;
    QSettings store(folder.filePath("settings.ini"), QSettings::IniFormat);
    MainWindow window(store);
    window.show();
    window.grab();
    QTextStream out(stdout);
    out << "first paint " << since_start.elapsed() << " ms";

    Stopwatch watch;
    watch.wait_until([&window] { return !window.current()->job().running(); });
    watch.take();
    const std::clock_t busy = std::clock();
    QEventLoop idle;
    QTimer::singleShot(5000, &idle, &QEventLoop::quit);
    idle.exec();
    out << "; idle " << 100.0 * static_cast<double>(std::clock() - busy) / CLOCKS_PER_SEC / 5 << "% of a core";
    SubjectView* view = open_tree(window, QApplication::arguments().value(1), watch);
    watch.filter_and_scroll(view->findChild<QLineEdit*>("tree-search"), view->findChild<QTreeView*>("tree"));
    watch.step([view] { view->findChild<QCheckBox*>("as-list")->click(); });
    auto* list = view->findChild<QTreeView*>("module-list");
    watch.step([list] { list->sortByColumn(0, Qt::AscendingOrder); });
    watch.filter_and_scroll(view->findChild<QLineEdit*>("tree-search"), list);
    for (const char* page : {"gpu-code", "packages", "checks", "findings"})
        watch.step([view, page] { view->go_to(page); });
    out << "; longest stall with " << view->job().result()->report.files.size() << " files " << watch.take() << " ms";

    view = open_tree(window, QApplication::arguments().value(2), watch);
    auto* symbols = view->findChild<QTableView*>("exports");
    watch.step([&] { view->findChild<QWidget*>("libraries")->findChild<QTabWidget*>()->setCurrentIndex(1); });
    watch.wait_until([symbols] { return symbols->model()->rowCount() > 0; });
    watch.filter_and_scroll(view->findChild<QLineEdit*>("symbol-filter"), symbols);
    out << "; with " << symbols->model()->rowCount() << " symbols " << watch.take() << " ms\n";
}
