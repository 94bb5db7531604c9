#pragma once

#include <QSplitter>

#include "ui/tree_model.h"

class QCheckBox;
class QLineEdit;
class QPushButton;
class QTabWidget;
class QTreeView;

namespace triage::ui {

class DocumentView;
class SymbolModel;

/// The dependency tree, and beneath it the search order, users and symbols of the selected library.
class TreePage : public QSplitter {
    Q_OBJECT

public:
    explicit TreePage(Job& job, QWidget* parent = nullptr);

    void show_result();
    /// False if no library has that anchor.
    bool go_to(const std::string& anchor);
    void focus_search();

signals:
    void link_followed(const std::string& anchor);

private:
    QWidget* make_tree();
    QWidget* make_details();
    void search();
    void apply_filter();
    void expand_marked(const QModelIndex& parent, int& budget);
    void select(const QModelIndex& index);
    void show_details(const QModelIndex& index);

    Job& job_;
    TreeFilter filter_;
    std::string selected_path_;
    TreeModel* model_;
    SymbolModel* imports_;
    SymbolModel* exports_;
    QLineEdit* search_;
    QCheckBox* problems_only_;
    QTreeView* view_;
    QPushButton* open_folder_;
    DocumentView* details_;
};

}  // namespace triage::ui
