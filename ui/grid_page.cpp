#include "ui/grid_page.h"

#include <QHeaderView>
#include <QTableView>

#include "core/present/composer.h"
#include "ui/appearance.h"
#include "ui/document_view.h"

namespace triage::ui {

GridPage::GridPage(Job& job, QWidget* parent)
    : QSplitter(Qt::Vertical, parent),
      job_(job),
      model_(new GridModel(this)),
      view_(named(new QTableView, "window.grid")),
      modules_(named(new DocumentView, "window.modules")) {
    view_->setModel(model_);
    view_->setSelectionBehavior(QAbstractItemView::SelectRows);
    view_->setSelectionMode(QAbstractItemView::SingleSelection);
    view_->setTabKeyNavigation(false);
    view_->verticalHeader()->hide();
    view_->horizontalHeader()->setResizeContentsPrecision(30);
    view_->horizontalHeader()->setHighlightSections(false);
    connect(view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &GridPage::show_modules);
    addWidget(view_);
    addWidget(modules_);
    setChildrenCollapsible(false);
    setSizes({450, 550});
}

void GridPage::show_result() {
    model_->show(job_.result());
    view_->resizeColumnsToContents();
    // Current but not selected, so that the first row keeps its colours.
    view_->selectionModel()->setCurrentIndex(model_->index(0, 0), QItemSelectionModel::NoUpdate);
}

void GridPage::show_modules(const QModelIndex& index) {
    if (!index.isValid())
        return;
    const GpuLibrary& library = model_->library_at(index.row());
    draw_modules(library);
    job_.ask(
        this, [library](Session& session) { return session.with_kernels(library); },
        [this](const GpuLibrary& named_library) {
            if (view_->currentIndex().isValid() &&
                model_->library_at(view_->currentIndex().row()).path == named_library.path)
                draw_modules(named_library);
        });
}

void GridPage::draw_modules(const GpuLibrary& library) {
    const Composer c{job_.result()->report, Appearance::get().language()};
    std::vector<Block> blocks{c.paragraph({c.code(library.path)}, c.words("column.library"))};
    if (!library.oldest_driver.empty())
        blocks.push_back(c.paragraph({c.plain(library.oldest_driver)}, c.words("column.oldest-driver")));
    blocks.push_back(module_table(c, library));
    modules_->show_blocks(std::move(blocks), job_.result()->document.glossary);
}

}  // namespace triage::ui
