#include "ui/tree_page.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QDesktopServices>
#include <QFileInfo>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>
#include <QTableView>
#include <QTreeView>
#include <QUrl>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/present/composer.h"
#include "ui/appearance.h"
#include "ui/document_view.h"
#include "ui/symbol_model.h"

namespace triage::ui {
namespace {

Strings users_of(const FileReport& file, int library) {
    const auto needs_it = [library](const std::vector<Edge>& needs) {
        return any_of(needs, [library](const Edge& edge) { return edge.library == library; });
    };
    Strings users;
    if (needs_it(file.needs))
        users.emplace_back(paths::name(file.path));
    for (const Library& other : file.libraries) {
        if (needs_it(other.needs))
            users.push_back(other.name);
    }
    return users;
}

std::vector<Block> describe(const Composer& c, const FileReport& file, int index, const NodeState& state) {
    std::vector<Block> blocks;
    for (const LoadFault* fault : state.faults) {
        const Strings first(fault->symbols.begin(),
                            fault->symbols.begin() + std::min<std::ptrdiff_t>(std::ssize(fault->symbols), 20));
        Line line{c.badge(state.status, c.words("node." + state.word)), c.plain("  "), c.code(join(first, " "))};
        append(line, c.backlink([fault](const Evidence& evidence) { return evidence.library == fault->library; }));
        blocks.push_back(c.paragraph(line));
    }
    if (index < 0) {
        blocks.push_back(c.paragraph({c.code(file.path)}, c.words("column.file")));
        return blocks;
    }
    const Library& library = file.libraries[static_cast<std::size_t>(index)];
    if (!library.version.empty())
        blocks.push_back(
            c.paragraph({c.plain(library.version), c.faint("  " + library.origin)}, c.words("column.version")));
    blocks.push_back(c.paragraph({c.plain(join(users_of(file, index), ", "))}, c.words("window.needed-by")));
    if (!library.search.empty())
        blocks.push_back(search_table(c, library));
    return blocks;
}

QWidget* symbol_list(SymbolModel* model, const char* name) {
    auto* page = new QWidget;
    auto* filter = named(new QLineEdit, "window.symbol-filter");
    keep_current(filter, [filter] { filter->setPlaceholderText(word("window.symbol-filter")); });
    QObject::connect(filter, &QLineEdit::textChanged, model,
                     [model](const QString& text) { model->set_filter(text.toStdString()); });
    // A table with fixed rows asks only for what is on the screen, which a list view does not.
    auto* view = named(new QTableView, name);
    view->setModel(model);
    view->setShowGrid(false);
    view->setWordWrap(false);
    view->setTabKeyNavigation(false);
    view->horizontalHeader()->hide();
    view->horizontalHeader()->setStretchLastSection(true);
    view->verticalHeader()->hide();
    view->verticalHeader()->setDefaultSectionSize(view->fontMetrics().height() + 4);
    auto* layout = new QVBoxLayout(page);
    layout->addWidget(filter);
    layout->addWidget(view);
    return page;
}

}  // namespace

TreePage::TreePage(Job& job, QWidget* parent)
    : QSplitter(Qt::Vertical, parent),
      job_(job),
      model_(new TreeModel(this)),
      imports_(new SymbolModel(this)),
      exports_(new SymbolModel(this)),
      search_(named(new QLineEdit, "window.tree-search")),
      problems_only_(worded(new QCheckBox, "window.problems-only")),
      view_(named(new QTreeView, "window.tree")),
      open_folder_(worded(new QPushButton, "window.open-folder")),
      details_(named(new DocumentView, "window.library-details")) {
    addWidget(make_tree());
    addWidget(make_details());
    setChildrenCollapsible(false);
    setSizes({500, 500});
}

QWidget* TreePage::make_tree() {
    keep_current(search_, [this] { search_->setPlaceholderText(word("window.tree-search")); });
    search_->setClearButtonEnabled(true);
    view_->setModel(model_);
    view_->setUniformRowHeights(true);
    view_->setTextElideMode(Qt::ElideMiddle);
    view_->setColumnWidth(0, 290);
    view_->setColumnWidth(1, 290);
    connect(search_, &QLineEdit::textChanged, this, &TreePage::search);
    connect(problems_only_, &QCheckBox::toggled, this, &TreePage::apply_filter);
    connect(view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &TreePage::show_details);
    connect(view_, &QTreeView::activated, this, [this](const QModelIndex& index) {
        if (const TreeModel::Node* node = TreeModel::node_at(index); node->repeat)
            select(model_->first_occurrence(node->file, node->library));
    });
    connect(open_folder_, &QPushButton::clicked, this, [this] {
        // A saved report may name anything, and only a folder is safe to open.
        if (const QString folder = QFileInfo(qt(before(selected_path_, "!/"))).absolutePath();
            QFileInfo(folder).isDir())
            QDesktopServices::openUrl(QUrl::fromLocalFile(folder));
    });

    auto* page = new QWidget;
    auto* tools = new QHBoxLayout;
    tools->addWidget(search_, 1);
    tools->addWidget(problems_only_);
    tools->addWidget(open_folder_);
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(6, 6, 6, 0);
    layout->addLayout(tools);
    layout->addWidget(view_);
    return page;
}

QWidget* TreePage::make_details() {
    auto* tabs = new QTabWidget;
    tabs->setDocumentMode(true);
    tabs->addTab(details_, {});
    tabs->addTab(symbol_list(imports_, "window.imports"), {});
    tabs->addTab(symbol_list(exports_, "window.exports"), {});
    keep_current(tabs, [tabs] {
        for (int tab = 0; const char* key : {"label.search", "window.imports", "window.exports"})
            tabs->setTabText(tab++, word(key));
    });
    connect(details_, &DocumentView::link_followed, this, &TreePage::link_followed);
    return tabs;
}

void TreePage::show_result() {
    apply_filter();
}

void TreePage::focus_search() {
    search_->setFocus();
    search_->selectAll();
}

void TreePage::search() {
    filter_.text = search_->text().trimmed().toStdString();
    filter_.exporters.clear();
    apply_filter();
    job_.ask(
        this, [text = filter_.text](Session& session) { return session.exporters_of(text); },
        [this, text = filter_.text](const Strings& paths) {
            if (text == filter_.text && !paths.empty()) {
                filter_.exporters = {paths.begin(), paths.end()};
                apply_filter();
            }
        });
}

void TreePage::apply_filter() {
    if (!job_.result())
        return;
    filter_.problems_only = problems_only_->isChecked();
    model_->show(job_.result(), filter_);
    show_details({});
    if (model_->rowCount() == 1)
        view_->expand(model_->index(0, 0));
    int budget = 200;
    expand_marked({}, budget);
    if (!view_->currentIndex().isValid())
        select(model_->index(0, 0));
}

/// Opens the paths that lead to a fault or a match, and selects the first fault.
void TreePage::expand_marked(const QModelIndex& parent, int& budget) {
    for (int row = 0; row < model_->rowCount(parent) && budget > 0; ++row) {
        const QModelIndex index = model_->index(row, 0, parent);
        const TreeModel::Node& node = *TreeModel::node_at(index);
        const NodeState& state = model_->state_of(node);
        if (!node.repeat && state.status >= Status::warning && !view_->currentIndex().isValid())
            view_->setCurrentIndex(index);
        if (!node.repeat && (state.trouble_below || !filter_.text.empty())) {
            --budget;
            view_->expand(index);
            expand_marked(index, budget);
        }
    }
}

void TreePage::select(const QModelIndex& index) {
    view_->setCurrentIndex(index);
    view_->scrollTo(index);
}

bool TreePage::go_to(const std::string& anchor) {
    const std::vector<FileReport>& files = job_.result()->report.files;
    for (std::size_t file = 0; file < files.size() && anchor.starts_with("library-"); ++file) {
        const auto& libraries = files[file].libraries;
        const Library* library = find_first(
            libraries, [&anchor](const Library& candidate) { return library_anchor(candidate.name) == anchor; });
        if (library == nullptr && library_anchor(files[file].name) != anchor)
            continue;
        search_->clear();
        problems_only_->setChecked(false);
        select(model_->first_occurrence(file, library != nullptr ? static_cast<int>(library - libraries.data()) : -1));
        return true;
    }
    return false;
}

void TreePage::show_details(const QModelIndex& index) {
    imports_->show({});
    exports_->show({});
    selected_path_.clear();
    std::vector<Block> blocks;
    if (index.isValid()) {
        const TreeModel::Node& node = *TreeModel::node_at(index);
        const Report& report = job_.result()->report;
        const FileReport& file = report.files[node.file];
        selected_path_ =
            node.library < 0 ? file.path : file.libraries[static_cast<std::size_t>(node.library)].path.value_or("");
        blocks = describe({report, Appearance::get().language()}, file, node.library, model_->state_of(node));
        job_.ask(
            this, [path = selected_path_](Session& session) { return session.symbols(path); },
            [this, path = selected_path_](SymbolList list) {
                if (path == selected_path_) {
                    imports_->show(std::move(list.imports));
                    exports_->show(std::move(list.exports));
                }
            });
    }
    open_folder_->setEnabled(!selected_path_.empty());
    details_->show_blocks(std::move(blocks), job_.result()->document.glossary);
}

}  // namespace triage::ui
