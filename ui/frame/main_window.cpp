#include "ui/frame/main_window.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDir>
#include <QDropEvent>
#include <QFileInfo>
#include <QLabel>
#include <QMenu>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QStandardPaths>
#include <QStatusBar>

#include <QDesktopServices>
#include <QUuid>
#include "core/engine/inputs_guard.h"
#include "ui/dialogs/dialogs.h"
#include "ui/frame/kept_fixes.h"
#include "ui/frame/subject_list.h"
#include "ui/machine/home_page.h"
#include "ui/result/subject_view.h"
#include "ui/share/picture.h"

namespace triage::ui {
namespace {

constexpr qsizetype most_recent_files = 10;

/// A Windows shortcut or a desktop entry stands for what it starts.
QString behind_shortcut(const QString& path) {
    const QFileInfo file(path);
    if (file.isShortcut())
        return file.symLinkTarget();
    if (file.suffix() != "desktop" || !file.isFile())
        return path;
    const QString command =
        QProcess::splitCommand(QSettings(path, QSettings::IniFormat).value("Desktop Entry/Exec").toString()).value(0);
    const QString program = QStandardPaths::findExecutable(command);
    return program.isEmpty() ? path : program;
}

}  // namespace

MainWindow::MainWindow(QSettings& store)
    : store_(store),
      settings_(Settings::load(store)),
      results_(store),
      drop_hint_(styled(named(worded(new QLabel(this), "window.drop-now"), "window.drop-now"), "dropping")),
      splitter_(new QSplitter),
      list_(named(new SubjectList, "window.subjects")),
      views_(new QStackedWidget) {
    Appearance::get().set_language(settings_.language.value_or(system_language()));
    Appearance::get().set_theme(settings_.theme);
    setWindowTitle("GPU Triage");
    setWindowIcon(QIcon(":/gputriage.png"));
    setAcceptDrops(true);
    make_file_menu();
    make_share_menu();
    make_view_menu();
    make_tools_menu();
    make_help_menu();
    drop_hint_->setAlignment(Qt::AlignCenter);
    drop_hint_->setAttribute(Qt::WA_TransparentForMouseEvents);
    drop_hint_->hide();
    splitter_->addWidget(make_sidebar());
    splitter_->addWidget(views_);
    splitter_->setStretchFactor(1, 1);
    splitter_->setChildrenCollapsible(false);
    splitter_->setSizes({220, 980});
    setCentralWidget(splitter_);
    resize(QSize(1200, 740).boundedTo(screen()->availableSize() * 0.95));
    restoreGeometry(settings_.geometry);
    splitter_->restoreState(settings_.sidebar);
    connect(list_, &QListWidget::currentRowChanged, this, &MainWindow::show_row);
    connect(&Appearance::get(), &Appearance::changed, this, &MainWindow::refresh_list);
    QApplication::instance()->installEventFilter(this);
    add_subject({}, make_home());
    list_kept_results();
}

QWidget* MainWindow::make_sidebar() {
    auto* title = new QLabel("GPU Triage");
    title->setFont(scaled(title->font(), 1.25, true));
    title->setContentsMargins(8, 6, 0, 8);
    auto* more = named(worded(new QPushButton, "window.something-else"), "window.something-else");
    connect(more, &QPushButton::clicked, this, &MainWindow::go_home);
    auto* sidebar = new QFrame;
    sidebar->setObjectName("sidebar");
    auto* layout = new QVBoxLayout(sidebar);
    layout->addWidget(title);
    layout->addWidget(list_, 1);
    layout->addWidget(kept_fixes_ = new KeptFixes);
    connect(kept_fixes_, &KeptFixes::job_requested, this, [this](const Request& request) { add_subject(request); });
    layout->addWidget(more);
    return sidebar;
}

HomePage* MainWindow::make_home() {
    auto* home = new HomePage;
    connect(home, &HomePage::path_chosen, this, &MainWindow::open_path);
    connect(home, &HomePage::action_chosen, this, [this](const char* key) { findChild<QAction*>(key)->trigger(); });
    connect(home, &HomePage::text_given, this, [this](const QString& text) {
        QMimeData typed;
        typed.setText(text);
        take(typed);
    });
    return home;
}

void MainWindow::go_home() {
    list_->setCurrentRow(0);
    current()->go_to("start-page");
    current()->take_focus();
}

SubjectView* MainWindow::current() const {
    return qobject_cast<SubjectView*>(views_->currentWidget());
}

SubjectView* MainWindow::add_subject(Request request, HomePage* home) {
    auto* view = new SubjectView(std::move(request), share_, views_, home);
    views_->addWidget(view);
    list_->addItem(QString());
    list_->setCurrentRow(list_->count() - 1);
    view->take_focus();
    connect_view(view);
    if (home == nullptr && view->job().request().kind != ReportKind::undo) {
        view->setProperty("kept-as", QUuid::createUuid().toString(QUuid::Id128));
        connect(&view->job(), &Job::finished, view, [this, view] {
            if (!view->job().running() && !view->job().result()->failure && views_->indexOf(view) >= 0)
                results_.keep(view->property("kept-as").toString(), view->job(), listing_of(view->job()));
        });
    }
    return view;
}

void MainWindow::list_kept_results() {
    for (KeptResult& result : results_.all()) {
        auto* blank = new QWidget;
        blank->setProperty("kept-as", result.id);
        views_->addWidget(blank);
        list_->addItem(QString());
        list_->describe(list_->count() - 1, result.listed);
        unread_[blank] = std::move(result);
    }
}

void MainWindow::show_row(int row) {
    if (auto unread = unread_.extract(views_->widget(row))) {
        const KeptResult& result = unread.mapped();
        auto* view = new SubjectView(result.reading, share_, views_);
        view->setProperty("kept-as", result.id);
        view->job().set_title(result.listed.title);
        if (result.original)
            view->set_original(*result.original);
        delete views_->widget(row);
        views_->insertWidget(row, view);
        connect_view(view);
    }
    views_->setCurrentIndex(row);
}

void MainWindow::connect_view(SubjectView* view) {
    connect(&view->job(), &Job::started, this, &MainWindow::refresh_list);
    connect(&view->job(), &Job::finished, this, &MainWindow::refresh_list);
    connect(&view->job(), &Job::advanced, this, &MainWindow::refresh_list);
    if (const ReportKind kind = view->job().request().kind; kind == ReportKind::fix || kind == ReportKind::undo)
        connect(&view->job(), &Job::finished, kept_fixes_, &KeptFixes::read_again);
    connect(view, &SubjectView::check_requested, this, &MainWindow::open_path);
    connect(view, &SubjectView::run_requested, this, &MainWindow::choose_command);
    connect(view, &SubjectView::job_requested, this, [this, view](const Request& request) {
        const Job* next = &add_subject(request)->job();
        // The check that led to a fix would otherwise go on showing the fault.
        connect(next, &Job::finished, view, [view, next] {
            if (next->result()->report.fix.state == RepairState::kept &&
                view->job().request().kind == ReportKind::check && !view->job().result()->recheck)
                view->job().check_again();
        });
    });
    connect(view, &SubjectView::action_chosen, this, [this](const char* key) { findChild<QAction*>(key)->trigger(); });
    refresh_list();
}

SubjectView* MainWindow::open_path(const QString& path) {
    const QString whole = QDir::cleanPath(QFileInfo(behind_shortcut(path)).absoluteFilePath());
    settings_.recent.removeAll(whole);
    settings_.recent.prepend(whole);
    settings_.recent = settings_.recent.mid(0, most_recent_files);
    return add_subject(request_for(whole.toStdString()));
}

void MainWindow::refresh_list() {
    for (int row = 0; row < list_->count(); ++row) {
        if (auto* view = qobject_cast<SubjectView*>(views_->widget(row)))
            list_->describe(row, listing_of(view->job()));
    }
}

void MainWindow::close_current() {
    close_row(views_->currentIndex());
}

void MainWindow::close_row(int row) {
    if (row == 0)
        return;
    QWidget* view = views_->widget(row);
    results_.forget(view->property("kept-as").toString());
    unread_.erase(view);
    views_->removeWidget(view);
    {
        // The list tells of its new row while it still counts the old one.
        const QSignalBlocker quiet(list_);
        delete list_->takeItem(row);
    }
    emit list_->currentRowChanged(list_->currentRow());
    view->deleteLater();
}

/// What is still at work stays.
void MainWindow::clear_results() {
    list_->setCurrentRow(0);
    for (int row = views_->count() - 1; row > 0; --row) {
        if (auto* view = qobject_cast<SubjectView*>(views_->widget(row)); view == nullptr || !view->job().running())
            close_row(row);
    }
    results_.forget_all();
}

void MainWindow::export_to(const QString& path) {
    const PresentationPtr result = current()->job().result();
    if (!result || result->failure)
        return;
    const QString ending = QFileInfo(path).suffix().toLower();
    const Format not_json = ending == "md" ? Format::markdown : Format::html;
    const Format format = ending == "json" ? Format::json : not_json;
    const OutputOptions options = share_choices_.options(format, false);
    current()->job().ask(
        this,
        [result, format, options, request = current()->job().request(), file = path.toStdString()](Session& session) {
            try {
                require_free({file}, request, Replacing::agreed);
                require_unread(file, result->report, session.files_read());
                save(result->report, format, options, file);
                return std::string();
            } catch (const Failure& failure) {
                const WindowWording wording;
                return describe(failure, options.language);
            }
        },
        [this, path](const std::string& complaint) {
            if (!complaint.empty())
                return tell(this, qt(complaint));
            offer_to_open(path);
            emit exported(path);
        });
}

void MainWindow::offer_to_open(const QString& path) {
    statusBar()->showMessage(word("window.saved", {{"path", QDir::toNativeSeparators(path).toStdString()}}), 20'000);
    auto* open = styled(new QPushButton(word("window.open-saved")), "chip");
    connect(open, &QPushButton::clicked, this, [path] { QDesktopServices::openUrl(QUrl::fromLocalFile(path)); });
    connect(statusBar(), &QStatusBar::messageChanged, open, &QObject::deleteLater);
    statusBar()->addPermanentWidget(open);
}

PresentationPtr MainWindow::result_to_share() {
    if (const PresentationPtr& result = current()->job().result(); result && !result->failure)
        return result;
    tell(this, word("window.nothing-to-save"));
    return nullptr;
}

void MainWindow::copy_picture() {
    const PresentationPtr result = result_to_share();
    if (!result)
        return;
    current()->job().ask(
        this,
        [result, language = Appearance::get().language()](Session&) {
            return shared_document(result->report, language);
        },
        [this](const Document& document) {
            QApplication::clipboard()->setImage(picture_of(document));
            statusBar()->showMessage(word("window.copied-to-share"), 8000);
        });
}

void MainWindow::copy_as(Format format) {
    const PresentationPtr result = result_to_share();
    if (!result)
        return;
    current()->job().ask(
        this,
        [result, format, options = share_choices_.options(format, true)](Session&) {
            return triage::render(result->report, format, options);
        },
        [this](const std::string& text) {
            QApplication::clipboard()->setText(qt(text));
            statusBar()->showMessage(word("window.copied-to-share"), 8000);
        });
}

void MainWindow::preview_shared() {
    if (!result_to_share())
        return;
    auto* preview = new SharePreview(this, current()->job(), share_choices_);
    connect(preview, &SharePreview::action_chosen, this,
            [this](const char* key) { findChild<QAction*>(key)->trigger(); });
    preview->open();
}

void MainWindow::take(const QMimeData& dropped) {
    bool opened = false;
    for (const QUrl& url : dropped.urls())
        opened = (url.isLocalFile() && open_path(url.toLocalFile()) != nullptr) || opened;
    if (opened)
        return;
    const QString text = dropped.text().trimmed();
    // Explorer's "Copy as path" adds quotes. A network path is not probed unasked.
    const QString path = QString(text).remove('"');
    const bool is_local =
        QDir::isAbsolutePath(path) && !path.contains('\n') && !QDir::fromNativeSeparators(path).startsWith("//");
    if (is_local && QFileInfo::exists(path))
        open_path(path);
    else if (!text.isEmpty())
        add_subject({.kind = ReportKind::explain, .pasted_text = dropped.text().toStdString(), .encoding = "UTF-8"});
    else
        tell(this, word(dropped.hasImage() ? "window.screenshot-hint" : "window.nothing-to-paste"));
}

void MainWindow::paste() {
    const QMimeData nothing;
    const QMimeData* contents = QApplication::clipboard()->mimeData();
    take(contents != nullptr ? *contents : nothing);
}

/// A field that has the focus would swallow Ctrl+V. It keeps only what could be a name or a version.
bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Paste))
        return false;
    const auto* field = qobject_cast<QWidget*>(watched);
    const QString text = QApplication::clipboard()->text().simplified();
    const auto* box = qobject_cast<const QPlainTextEdit*>(field);
    const bool adds_to_typed_text = box != nullptr && !box->isReadOnly() && !box->document()->isEmpty();
    return field != nullptr && field->window() == this && !adds_to_typed_text &&
           (box != nullptr || text.isEmpty() || text.count(' ') > 4);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    // Dragging a selection within the window is no new subject.
    if (event->source() == nullptr &&
        (event->mimeData()->hasUrls() || event->mimeData()->hasText() || event->mimeData()->hasImage())) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
        drop_hint_->setGeometry(splitter_->geometry().adjusted(8, 8, -8, -8));
        drop_hint_->raise();
        drop_hint_->show();
    }
}

void MainWindow::dragLeaveEvent(QDragLeaveEvent* /*event*/) {
    drop_hint_->hide();
}

void MainWindow::dropEvent(QDropEvent* event) {
    drop_hint_->hide();
    take(*event->mimeData());
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    settings_.geometry = saveGeometry();
    settings_.sidebar = splitter_->saveState();
    settings_.save(store_);
    event->accept();
}

}  // namespace triage::ui
