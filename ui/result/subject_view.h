#pragma once

#include <QWidget>
#include <map>

#include "ui/result/job.h"

class QLabel;
class QMenu;
class QProgressBar;
class QPushButton;
class QTabWidget;
class QTimer;

namespace triage::ui {

class AnswerPanel;
class DocumentView;
class GridPage;
class HomePage;
class OutputView;
class PageSearch;
class ResultHeader;
class TreePage;

/// One subject: its answer in a sentence and a picture, what is being done, and a page for each chapter of its report.
class SubjectView : public QWidget {
    Q_OBJECT

public:
    /// With `home`, that page comes first.
    SubjectView(Request request, QMenu* share, QWidget* parent, HomePage* home = nullptr);

    Job& job() { return job_; }
    /// Of a result that has come back after a restart: what "Check again" does.
    void set_original(Request request);
    void take_focus();
    void start_search();
    void go_to(const std::string& anchor);

signals:
    void check_requested(const QString& path);
    /// The user wants to run or fix this command, or one that they will name.
    void run_requested(const Request& request);
    void job_requested(const Request& request);
    /// By its name among the window's actions.
    void action_chosen(const char* key);

private:
    void add_buttons(QMenu* share);
    QWidget* make_progress();
    QWidget* make_question();
    void show_stage();
    void offer_imports();
    void show_head();
    void show_result();
    QWidget* page_for(const std::string& id, const std::vector<Block>& blocks);
    void show_answer();
    void choose_page(QWidget* was_current, bool had_fleet);
    bool can_check_again() const;
    const Fix* fix_to_try() const;
    void simulate(const Fix& fix, bool shows_commands);
    void locate_library();
    void act(const std::string& action);
    void try_to_fix();
    void check_again();

    Job job_;
    ResultHeader* header_;
    QPushButton* again_;
    QPushButton* check_path_;
    QPushButton* imports_;
    QPushButton* run_;
    QPushButton* fix_;
    QWidget* progress_row_ = nullptr;
    QWidget* question_ = nullptr;
    QProgressBar* progress_;
    QLabel* stage_;
    QTimer* stage_timer_;
    QTabWidget* tabs_;
    PageSearch* search_;
    QLabel* fix_notice_;
    std::optional<Request> original_;
    HomePage* home_;
    QWidget* home_page_ = nullptr;
    AnswerPanel* answer_ = nullptr;
    QWidget* answer_page_ = nullptr;
    OutputView* output_ = nullptr;
    TreePage* tree_ = nullptr;
    GridPage* grid_ = nullptr;
    std::map<std::string, DocumentView*> documents_;
};

}  // namespace triage::ui
