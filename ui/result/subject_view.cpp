#include "ui/result/subject_view.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QTabWidget>
#include <QTimer>

#include <QDesktopServices>
#include <QUrl>
#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/engine/fixing/limits.h"
#include "core/model/call_places.h"
#include "core/model/findings.h"
#include "core/present/composer.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/reading.h"
#include "ui/libraries/grid_page.h"
#include "ui/libraries/tree_page.h"
#include "ui/look/appearance.h"
#include "ui/look/document_view.h"
#include "ui/machine/home_page.h"
#include "ui/result/answer_panel.h"
#include "ui/result/command_to_offer.h"
#include "ui/result/consent_card.h"
#include "ui/result/output_view.h"
#include "ui/result/page_search.h"
#include "ui/result/result_header.h"
#include "ui/result/target_bar.h"

namespace triage::ui {

SubjectView::SubjectView(Request request, QMenu* share, QWidget* parent, HomePage* home)
    : QWidget(parent),
      job_(std::move(request)),
      header_(new ResultHeader),
      again_(named(new QPushButton, "window.again")),
      check_path_(new QPushButton),
      imports_(named(new QPushButton, "window.import-trial")),
      run_(named(worded(new QPushButton, "window.run-and-watch"), "window.run-and-watch")),
      fix_(styled(named(new QPushButton, "window.try-to-fix"), "primary")),
      progress_(new QProgressBar),
      stage_(styled(new QLabel, "faint")),
      stage_timer_(new QTimer(this)),
      tabs_(named(new QTabWidget, "window.pages")),
      search_(new PageSearch(job_, *tabs_)),
      fix_notice_(styled(named(new QLabel, "window.fix-notice"), "faint")),
      home_(home) {
    const JobSpec& spec = job_spec(job_.request().kind);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(16, 10, 18, 6);
    layout->addWidget(header_);
    add_buttons(share);
    fix_notice_->setTextFormat(Qt::PlainText);
    fix_notice_->setWordWrap(true);
    auto* offer = styled(named(new QFrame, "window.fix-offer"), "fix");
    auto* offer_row = new QHBoxLayout(offer);
    offer_row->setContentsMargins(12, 6, 12, 6);
    offer_row->addWidget(fix_);
    offer_row->addWidget(fix_notice_, 1);
    layout->addWidget(offer);
    layout->addWidget(make_progress());
    layout->addWidget(make_question());
    layout->addWidget(new ConsentCard(job_));
    // The tallest page would otherwise push the window off a small screen, even while another is shown.
    tabs_->setMinimumHeight(4 * fontMetrics().height());
    layout->addWidget(tabs_, 1);
    if (!job_.request().saved_report && spec.takes_target && !spec.starts_command)
        layout->addWidget(new TargetBar(job_, this));
    tabs_->setCornerWidget(search_);
    connect(tabs_, &QTabWidget::currentChanged, this, &SubjectView::show_head);
    if (home_ != nullptr) {
        connect(home_, &HomePage::link_followed, this, &SubjectView::go_to);
        home_page_ = named(scrolling(home_, page_stack(*tabs_)), "window.start-page");
        tabs_->addTab(home_page_, {});
        keep_current(home_, [this] { tabs_->setTabText(0, word("window.start-page")); });
    }
    if (spec.starts_command) {
        output_ = named(new OutputView(this), "window.output");
        tabs_->addTab(output_, word("window.output"));
        connect(&job_, &Job::started, output_, [this] {
            output_->clear();
            tabs_->setCurrentWidget(output_);
        });
    }
    connect(&job_, &Job::started, this, &SubjectView::show_stage);
    connect(&job_, &Job::advanced, this, &SubjectView::show_result);
    connect(&job_, &Job::finished, this, &SubjectView::show_result);
    keep_current(this, [this] { show_head(); });
    show_stage();
}

void SubjectView::add_buttons(QMenu* share) {
    auto* sharing = named(worded(new QPushButton, "window.share"), "window.share");
    sharing->setMenu(share);
    for (QPushButton* button : {check_path_, imports_, run_, again_, sharing})
        header_->add_button(button);
    connect(run_, &QPushButton::clicked, this, [this] { act("run"); });
    connect(fix_, &QPushButton::clicked, this, &SubjectView::try_to_fix);
    connect(imports_, &QPushButton::clicked, &job_, &Job::try_imports);
    connect(again_, &QPushButton::clicked, this, &SubjectView::check_again);
    connect(check_path_, &QPushButton::clicked, this,
            [this] { emit check_requested(qt(job_.result()->report.log.local_paths.front())); });
}

QWidget* SubjectView::make_progress() {
    progress_row_ = new QWidget;
    progress_->setTextVisible(false);
    progress_->setFixedSize(160, 8);
    stage_->setTextFormat(Qt::PlainText);
    stage_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    const char* ends_it = job_spec(job_.request().kind).starts_command ? "window.stop" : "window.cancel";
    auto* cancel = named(worded(new QPushButton, ends_it), ends_it);
    cancel->setShortcut(QKeySequence::Cancel);
    connect(cancel, &QPushButton::clicked, &job_, &Job::cancel);
    stage_timer_->setInterval(80);
    connect(stage_timer_, &QTimer::timeout, this, &SubjectView::show_stage);
    auto* layout = new QHBoxLayout(progress_row_);
    layout->setContentsMargins({});
    layout->addWidget(progress_);
    layout->addWidget(stage_, 1);
    layout->addWidget(cancel);
    return progress_row_;
}

QWidget* SubjectView::make_question() {
    question_ = named(styled(new QFrame, "card"), "window.from-here");
    auto* layout = new QHBoxLayout(question_);
    layout->addWidget(worded(new QLabel, "window.from-here"));
    for (const auto& [key, origin] :
         {std::pair("window.yes-look", TextOrigin::here), {"window.no-elsewhere", TextOrigin::elsewhere}}) {
        auto* button = named(worded(new QPushButton, key), key);
        connect(button, &QPushButton::clicked, this, [this, answer = origin] {
            Request request = job_.request();
            request.origin = answer;
            question_->hide();
            job_.run(std::move(request));
        });
        layout->addWidget(origin == TextOrigin::here ? styled(button, "primary") : button);
    }
    layout->addStretch();
    return question_;
}

void SubjectView::show_stage() {
    if (output_ != nullptr)
        output_->add(job_.take_output());
    progress_row_->setVisible(job_.running() && !job_.question());
    again_->setEnabled(!job_.running());
    imports_->setEnabled(!job_.running());
    if (!job_.running()) {
        stage_timer_->stop();
        return;
    }
    const Stage stage = job_.stage();
    stage_->setText(word(stage.key, {{"subject", stage.subject}}));
    progress_->setRange(0, static_cast<int>(stage.total));
    progress_->setValue(static_cast<int>(stage.done));
    stage_timer_->start();
}

const Fix* SubjectView::fix_to_try() const {
    if (!job_.result() || job_.request().saved_report || !job_spec(job_.request().kind).reads_files)
        return nullptr;
    const std::vector<Finding>& findings = job_.result()->report.findings;
    const bool sets_variables =
        !findings.empty() && !findings.front().fixes.empty() && !findings.front().fixes.front().environment.empty();
    return sets_variables ? &findings.front().fixes.front() : nullptr;
}

/// Pasted text and a saved report would only say the same again, and `undo` would take back another fix.
bool SubjectView::can_check_again() const {
    const Request& request = job_.request();
    return !request.saved_report && !request.pasted_text && request.kind != ReportKind::advise &&
           request.kind != ReportKind::diff && request.kind != ReportKind::undo;
}

/// The button says what it will run.
void SubjectView::offer_imports() {
    const PresentationPtr& result = job_.result();
    Strings modules;
    Strings pythons;
    const bool is_real = result && !job_.request().saved_report && result->report.kind == ReportKind::check &&
                         !result->report.simulated && !result->report.image;
    for (const PythonEnvironment& environment :
         is_real ? std::span(result->report.environments) : std::span<const PythonEnvironment>()) {
        if (environment.platform != result->report.machine.platform || environment.program.empty())
            continue;
        pythons.push_back(environment.program);
        for (const ImportTrial& trial : environment.imports)
            add_unique(modules, trial.module);
    }
    imports_->setVisible(!modules.empty());
    imports_->setText(word("window.try-imports", {{"modules", shortlist(modules, 2)}}));
    imports_->setToolTip(
        "<p>" +
        word("window.try-imports-help", {{"python", join(pythons, ", ")}, {"modules", join(modules, ", ")}})
            .toHtmlEscaped() +
        "</p>");
}

void SubjectView::show_head() {
    const PresentationPtr& result = job_.result();
    if (!result)
        header_->show_head(
            {.headline = word("window.working", {{"subject", job_.title().toStdString()}}).toStdString()});
    else if (result->failure)
        header_->show_head({.title = job_.title().toStdString(),
                            .status = Status::unknown,
                            .status_word = word("state.skipped").toStdString(),
                            .headline = reason_of(*result->failure).toStdString()});
    else
        header_->show_head(result->document);
    again_->setText(word(job_spec(job_.request().kind).starts_command ? "window.run-again" : "window.again"));
    again_->setVisible(can_check_again() || original_);
    run_->setVisible(command_to_offer(job_, ReportKind::run).has_value());
    // Files that look fine do not show that the program works. A run does.
    const bool has_worked =
        result && result->report.run && !result->report.run.failed() && result->report.status <= Status::info;
    const std::optional<Request> fix = command_to_offer(job_, ReportKind::fix);
    const bool is_on_answer = tabs_->currentIndex() <= 0 || tabs_->currentWidget() == output_;
    fix_->parentWidget()->setVisible(!job_.running() && !has_worked && fix && is_on_answer);
    fix_->setText(word(result && result->document.status <= Status::info ? "window.still-fails" : "window.try-to-fix"));
    fix_notice_->setText(word(
        "window.fix-offer-help",
        {{"command", fix && is_users_own(job_) ? shown_command(*fix) : ""}, {"count", std::to_string(most_tries)}}));
    header_->fold(!is_on_answer);
    offer_imports();
    question_->setVisible(result && result->report.trail.origin == TextOrigin::undecided &&
                          !job_.request().saved_report && result->report.status >= Status::unknown);
    const bool has_local_path = result && !result->report.trail.is_followed() &&
                                !result->report.log.local_paths.empty() && !job_.request().saved_report;
    check_path_->setVisible(has_local_path);
    if (has_local_path)
        check_path_->setText(
            word("window.check-path", {{"name", std::string(paths::name(result->report.log.local_paths.front()))}})
                .replace("&", "&&"));
}

QWidget* SubjectView::page_for(const std::string& id, const std::vector<Block>& blocks) {
    if (id == "libraries") {
        if (tree_ == nullptr) {
            tree_ = new TreePage(job_, page_stack(*tabs_));
            connect(tree_, &TreePage::link_followed, this, &SubjectView::go_to);
        }
        tree_->show_result();
        return tree_;
    }
    if (id == "gpu-code") {
        grid_ = grid_ != nullptr ? grid_ : new GridPage(job_, page_stack(*tabs_));
        grid_->show_maps(blocks);
        return grid_;
    }
    DocumentView*& view = documents_[id];
    if (view == nullptr) {
        view = new DocumentView(page_stack(*tabs_));
        connect(view, &DocumentView::link_followed, this, &SubjectView::go_to);
    }
    view->show_blocks(blocks, job_.result()->document.glossary);
    return view;
}

void SubjectView::show_answer() {
    if (answer_ == nullptr) {
        answer_ = new AnswerPanel;
        answer_page_ = scrolling(answer_, page_stack(*tabs_));
        answer_page_->hide();
        answer_page_->setObjectName("findings");
        connect(&answer_->rest(), &DocumentView::link_followed, this, &SubjectView::go_to);
        connect(&answer_->fix_card(), &FixCard::check_requested, &job_, &Job::check_again);
        connect(&answer_->fix_card(), &FixCard::link_followed, this, &SubjectView::go_to);
        connect(&answer_->fix_card(), &FixCard::locating_requested, this, &SubjectView::locate_library);
        connect(&answer_->fix_card(), &FixCard::simulation_requested, this, [this] {
            if (fix_to_try() != nullptr)
                simulate(*fix_to_try(), false);
        });
    }
    const Report& report = job_.result()->report;
    const JobSpec& spec = job_spec(job_.request().kind);
    answer_->fix_card().offer(fix_to_try() != nullptr, can_check_again() && !spec.reads_log && fix_to_try() == nullptr,
                              can_check_again() && spec.reads_files && !report.image && !report.files.empty() &&
                                  !report.findings.empty() &&
                                  has_id(report.findings.front(), "loader.library-missing") && fix_to_try() == nullptr);
    if (answer_->show_answer(job_.result()->document))
        tabs_->addTab(answer_page_, word("chapter.findings"));
}

void SubjectView::show_result() {
    show_stage();
    const Presentation& result = *job_.result();
    const Document& document = result.document;
    QWidget* was_current = tabs_->currentWidget();
    const bool had_fleet = documents_.contains("fleet") && tabs_->indexOf(documents_["fleet"]) >= 0;
    QSignalBlocker quiet(tabs_);
    const QPointer<QWidget> had_focus = focusWidget();
    // The start page stays where it is, as someone may be typing in it.
    while (tabs_->count() > (home_ != nullptr ? 1 : 0))
        tabs_->removeTab(tabs_->count() - 1);
    if (home_ != nullptr)
        home_->show_machine(result.report, document);
    show_answer();
    const auto add = [this](const std::string& id, const QString& title, const std::vector<Block>& blocks) {
        QWidget* page = page_for(id, blocks);
        page->setObjectName(qt(id));
        page->setAccessibleName(title);
        tabs_->addTab(page, title);
    };
    for (const Chapter& chapter : document.chapters) {
        if (!is_part_of_answer(chapter))
            add(chapter.id, qt(chapter.title), chapter.blocks);
    }
    if (output_ != nullptr)
        tabs_->addTab(output_, word("window.output"));
    if (!result.changes.empty())
        add("changes", word("window.changes"), result.changes);
    choose_page(was_current, had_fleet);
    quiet.unblock();
    show_head();
    if (had_focus && had_focus->isVisible())
        had_focus->setFocus();
}

void SubjectView::choose_page(QWidget* was_current, bool had_fleet) {
    const Report& report = job_.result()->report;
    const Document& document = job_.result()->document;
    if (was_current != nullptr && was_current == output_ &&
        (document.first_card_leads || report.kind == ReportKind::fix))
        tabs_->setCurrentWidget(answer_page_);
    else if (report.fleet.size() > 1 && !had_fleet)
        go_to("fleet");
    else if (tabs_->indexOf(was_current) >= 0)
        tabs_->setCurrentWidget(was_current);
    else if (report.kind == ReportKind::inspect && document.status <= Status::info && home_ == nullptr)
        go_to("devices");
}

void SubjectView::go_to(const std::string& anchor) {
    if (anchor.starts_with("page-"))
        return show_finding_page(this, job_.result()->report, anchor.substr(5));
    if (anchor.starts_with("do-"))
        return act(anchor.substr(3));
    if (anchor.starts_with("https://"))
        QDesktopServices::openUrl(QUrl(qt(anchor)));
    for (int tab = 0; tab < tabs_->count(); ++tab) {
        QWidget* page = tabs_->widget(tab);
        auto* document = page == answer_page_ ? &answer_->rest() : qobject_cast<DocumentView*>(page);
        if (page->objectName() == qt(anchor) || (document != nullptr && document->go_to(anchor)) ||
            (page == answer_page_ && anchor == "finding-1") || (page == tree_ && tree_->go_to(anchor))) {
            tabs_->setCurrentIndex(tab);
            return;
        }
    }
}

/// With a focus proxy, Tab would pass over all that stands before the proxy.
void SubjectView::take_focus() {
    home_ != nullptr ? home_->focus_paste_box() : tabs_->setFocus();
}

void SubjectView::start_search() {
    if (tree_ != nullptr && tabs_->currentWidget() == tree_) {
        tree_->focus_search();
        return;
    }
    search_->start();
}

}  // namespace triage::ui
