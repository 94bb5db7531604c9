#pragma once

#include <QWidget>
#include <map>

#include "ui/job.h"

class QFrame;
class QLabel;
class QLineEdit;
class QProgressBar;
class QPushButton;
class QTabWidget;
class QTimer;

namespace triage::ui {

class DocumentView;
class GridPage;
class OutputView;
class TreePage;

/// One subject: its verdict in a sentence, what is being done, and a page for each chapter of its report.
class SubjectView : public QWidget {
    Q_OBJECT

public:
    explicit SubjectView(Request request, QWidget* parent = nullptr);

    Job& job() { return job_; }
    void start_search();
    void go_to(const std::string& anchor);

signals:
    void check_requested(const QString& path);
    /// The user wants to run this program, or one that they will name.
    void run_requested(const QString& program);

private:
    QWidget* make_banner();
    QWidget* make_progress();
    QLayout* make_tools();
    void show_stage();
    void show_banner();
    void show_result();
    QWidget* page_for(const std::string& id, const std::vector<Block>& blocks);
    const Fix* fix_to_try() const;
    std::optional<QString> program_to_offer() const;
    void find_next();

    Job job_;
    QFrame* banner_;
    QLabel* status_;
    QLabel* summary_;
    QLabel* simulation_;
    QPushButton* try_fix_;
    QPushButton* check_path_;
    QPushButton* run_;
    QWidget* progress_row_ = nullptr;
    QProgressBar* progress_;
    QLabel* stage_;
    QTimer* stage_timer_;
    QLineEdit* find_;
    QTabWidget* tabs_;
    OutputView* output_ = nullptr;
    TreePage* tree_ = nullptr;
    GridPage* grid_ = nullptr;
    std::map<std::string, DocumentView*> documents_;
};

}  // namespace triage::ui
