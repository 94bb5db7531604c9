#include "ui/symbol_model.h"

#include "core/base/unicode.h"
#include "ui/appearance.h"

namespace triage::ui {

void SymbolModel::show(Strings names) {
    beginResetModel();
    names_ = std::move(names);
    refilter();
    endResetModel();
}

void SymbolModel::set_filter(std::string text) {
    beginResetModel();
    filter_ = std::move(text);
    refilter();
    endResetModel();
}

void SymbolModel::refilter() {
    shown_.clear();
    for (const std::string& name : names_) {
        if (contains_ignoring_case(name, filter_))
            shown_.push_back(&name);
    }
}

QVariant SymbolModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const QString name = qt(printable(*shown_[static_cast<std::size_t>(index.row())]));
    return role == Qt::DisplayRole ? name : as_rich_text(name);
}

}  // namespace triage::ui
