#include "ui/grid_model.h"

#include "core/base/containers.h"
#include "core/base/unicode.h"
#include "core/knowledge/cuda_releases.h"
#include "ui/appearance.h"

namespace triage::ui {

void GridModel::show(PresentationPtr result) {
    beginResetModel();
    result_ = std::move(result);
    rows_.clear();
    columns_.clear();
    for (const GpuLibrary& library : result_->report.gpu_libraries) {
        if (!library.code.groups.empty() || library.unreadable)
            rows_.push_back(&library);
    }
    for (const Target& target : result_->report.targets)
        columns_.push_back({printable(target.name) + "\n" + sm_name(target.sm)});
    for (const Architecture& row : architectures()) {
        if (row.in_grid)
            columns_.push_back({row.generation + "\n" + capability_text(row.sm), capability_text(row.sm)});
    }
    endResetModel();
}

QVariant GridModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const GpuLibrary& library = library_at(index.row());
    if (index.column() == 0) {
        if (role == Qt::ToolTipRole)
            return as_rich_text(qt(printable(library.path)));
        return role == Qt::DisplayRole ? qt(printable(library_label(result_->report, library))) : QVariant();
    }
    const auto column = static_cast<std::size_t>(index.column()) - 1;
    const bool is_target = columns_[column].generation.empty();
    const Result result = is_target && column < library.verdicts.size()
                              ? library.verdicts[column].result
                              : value_of(library.generations, columns_[column].generation);
    switch (role) {
        case Qt::DisplayRole:
            return qt(status_shape(status_of(result))) + " " + word("result." + name_of(result));
        case Qt::ToolTipRole:
            return as_rich_text(word("result-meaning." + name_of(result)));
        case Qt::ForegroundRole:
            return Appearance::get().colour(status_of(result));
        case Qt::BackgroundRole:
            return is_target ? Appearance::get().tint(status_of(result)) : QVariant();
        default:
            return {};
    }
}

QVariant GridModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole || section < 0 || section >= columnCount())
        return {};
    return section == 0 ? word("column.library") : qt(columns_[static_cast<std::size_t>(section) - 1].title);
}

}  // namespace triage::ui
