#pragma once

#include <QAbstractTableModel>

#include "ui/job.h"

namespace triage::ui {

/// Libraries by the chosen targets, then by GPU generation.
class GridModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(PresentationPtr result);
    const GpuLibrary& library_at(int row) const { return *rows_.at(static_cast<std::size_t>(row)); }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(columns_.size()) + 1;
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Column {
        std::string title;
        std::string generation;  ///< Empty for a target.
    };

    PresentationPtr result_;
    std::vector<const GpuLibrary*> rows_;
    std::vector<Column> columns_;
};

}  // namespace triage::ui
