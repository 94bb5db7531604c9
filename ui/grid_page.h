#pragma once

#include <QSplitter>

#include "ui/grid_model.h"

class QTableView;

namespace triage::ui {

class DocumentView;

/// The architecture grid, and beneath it the modules and kernels of the selected library.
class GridPage : public QSplitter {
    Q_OBJECT

public:
    explicit GridPage(Job& job, QWidget* parent = nullptr);

    void show_result();

private:
    void show_modules(const QModelIndex& index);
    void draw_modules(const GpuLibrary& library);

    Job& job_;
    GridModel* model_;
    QTableView* view_;
    DocumentView* modules_;
};

}  // namespace triage::ui
