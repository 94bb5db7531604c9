#include "ui/libraries/tree_page.h"

#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QCheckBox>
#include <QClipboard>
#include <QDesktopServices>
#include <QDir>
#include <QFileInfo>
#include <QHeaderView>
#include <QLineEdit>
#include <QTabWidget>
#include <QTableView>
#include <QTreeView>
#include <QUrl>

#include <QLabel>
#include <QStyledItemDelegate>
#include "core/base/containers.h"
#include "core/base/demangle.h"
#include "core/base/paths.h"
#include "core/present/composer.h"
#include "ui/libraries/symbol_model.h"
#include "ui/look/appearance.h"
#include "ui/look/document_view.h"

namespace triage::ui {
namespace {

/// In every tree of the report.
std::string users_of(const Report& report, const Library& library) {
    constexpr std::size_t most_named = 40;
    std::set<std::string_view> users;
    for (const FileReport& file : report.files) {
        const Library* same = find_first(file.libraries, [&library](const Library& other) {
            return other.name == library.name && other.path == library.path;
        });
        const auto needs_it = [&](const std::vector<Edge>& needs) {
            return any_of(needs, [&](const Edge& edge) { return edge.library == same - file.libraries.data(); });
        };
        if (same != nullptr && needs_it(file.needs))
            users.insert(paths::name(file.path));
        for (std::size_t i = 0; same != nullptr && i < file.libraries.size(); ++i) {
            if (needs_it(file.libraries[i].needs))
                users.insert(file.libraries[i].name);
        }
    }
    Strings named_users(users.begin(),
                        std::next(users.begin(), static_cast<std::ptrdiff_t>(std::min(users.size(), most_named))));
    return join(named_users, ", ") +
           (users.size() > most_named ? ", … (+" + std::to_string(users.size() - most_named) + ")" : "");
}

Strings missing_imports_of(const FileReport& file, const std::string& importer) {
    Strings missing;
    for (const LoadFault& fault : file.faults) {
        if (fault.kind == FaultKind::symbol && fault.importer == importer && !fault.host_may_supply)
            append(missing, fault.symbols);
    }
    return missing;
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
        if (const std::string users = users_of(c.report, {file.name, file.path}); !users.empty())
            blocks.push_back(c.paragraph({c.plain(users)}, c.words("window.needed-by")));
        return blocks;
    }
    const Library& library = file.libraries[static_cast<std::size_t>(index)];
    if (library.path)
        blocks.push_back(c.paragraph({c.code(*library.path)}, c.words("column.file")));
    if (!library.version.empty())
        blocks.push_back(
            c.paragraph({c.plain(library.version), c.faint("  " + library.origin)}, c.words("column.version")));
    blocks.push_back(c.paragraph({c.plain(users_of(c.report, library))}, c.words("window.needed-by")));
    if (!library.search.empty())
        blocks.push_back(search_table(c, library));
    return blocks;
}

/// What a file takes from one of its libraries. An ELF file does not say, so there it is all that the library can give.
Strings needed_from(const SymbolList& parent, const std::string& name, const SymbolList& library,
                    const Strings& missing) {
    Strings needed;
    for (const std::string& import : parent.imports) {
        if (lower(import).starts_with(lower(name) + "!"))
            needed.push_back(import.substr(name.size() + 1));
        else if (std::ranges::binary_search(library.exports, import))
            needed.push_back(import);
    }
    for (const std::string& symbol : missing)
        add_unique(needed, demangle(symbol));
    return needed;
}

/// A selected row keeps the colour of its state.
class StateColours : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->palette.setBrush(QPalette::HighlightedText, option->palette.text());
        if (index.column() == TreeModel::state_column)
            option->textElideMode = Qt::ElideRight;
    }
};

/// A table with fixed rows asks only for what is on the screen, which a list view does not.
QTableView* symbol_table(SymbolModel* model, const char* name, QWidget* parent) {
    auto* view = named(new QTableView(parent), name);
    view->setModel(model);
    view->setShowGrid(false);
    view->setWordWrap(false);
    view->setTabKeyNavigation(false);
    view->horizontalHeader()->hide();
    view->horizontalHeader()->setStretchLastSection(true);
    view->verticalHeader()->hide();
    view->verticalHeader()->setDefaultSectionSize(view->fontMetrics().height() + 4);
    return view;
}

/// Side by side, under one filter.
QWidget* symbol_page(QTabWidget& tabs, const std::vector<std::tuple<QLabel*, SymbolModel*, const char*>>& lists) {
    auto* page = new QWidget(page_stack(tabs));
    auto* filter = named(new QLineEdit, "window.symbol-filter");
    keep_current(filter, [filter] { filter->setPlaceholderText(word("window.symbol-filter")); });
    auto* sides = new QSplitter(page);
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 6, 0, 0);
    layout->addWidget(filter);
    layout->addWidget(sides, 1);
    for (const auto& [title, model, name] : lists) {
        QObject::connect(filter, &QLineEdit::textChanged, model,
                         [list = model](const QString& text) { list->set_filter(text.toStdString()); });
        title->setTextFormat(Qt::PlainText);
        title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        auto* side = new QWidget(sides);
        auto* column = new QVBoxLayout(side);
        column->setContentsMargins({});
        column->setSpacing(2);
        column->addWidget(styled(title, "faint"));
        column->addWidget(symbol_table(model, name, side));
        sides->addWidget(side);
    }
    return page;
}

}  // namespace

TreePage::TreePage(Job& job, QWidget* parent)
    : QSplitter(Qt::Horizontal, parent),
      job_(job),
      model_(new TreeModel(this)),
      modules_(new ModuleModel(this)),
      needed_(new SymbolModel(this)),
      imports_(new SymbolModel(this)),
      exports_(new SymbolModel(this)),
      search_(named(new QLineEdit, "window.tree-search")),
      problems_only_(worded(new QCheckBox, "window.problems-only")),
      view_(named(new QTreeView, "window.tree")),
      as_list_(named(worded(new QCheckBox, "window.as-list"), "window.as-list")),
      list_(named(new QTreeView, "window.module-list")),
      details_(named(new DocumentView, "window.library-details")),
      needed_title_(new QLabel) {
    addWidget(make_tree());
    addWidget(make_details());
    setChildrenCollapsible(false);
    setSizes({6100, 3900});
    setHandleWidth(10);
}

QWidget* TreePage::make_tree() {
    keep_current(search_, [this] { search_->setPlaceholderText(word("window.tree-search")); });
    search_->setClearButtonEnabled(true);
    view_->setModel(model_);
    view_->setUniformRowHeights(true);
    view_->setTextElideMode(Qt::ElideMiddle);
    view_->setIndentation(14);
    for (QTreeView* each : {view_, list_})
        each->setItemDelegate(new StateColours(each));
    for (int column = 0; const int width : {190, 160, 70, 60, 330})
        view_->setColumnWidth(column++, width);
    connect(search_, &QLineEdit::textChanged, this, &TreePage::search);
    connect(problems_only_, &QCheckBox::toggled, this, &TreePage::apply_filter);
    connect(view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (const TreeModel::Node* node = TreeModel::node_at(index))
            show_details(node->file, node->library, node->parent != nullptr ? node->parent->library : -1);
    });
    list_->setModel(modules_);
    list_->setRootIsDecorated(false);
    list_->setUniformRowHeights(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->sortByColumn(1, Qt::DescendingOrder);
    list_->setSortingEnabled(true);
    for (int column = 0; const int width : {220, 150, 80, 150, 90})
        list_->setColumnWidth(column++, width);
    list_->hide();
    connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid())
            show_details(modules_->row_at(index).file, modules_->row_at(index).library);
    });
    connect(as_list_, &QCheckBox::toggled, this, [this](bool flat) {
        view_->setVisible(!flat);
        list_->setVisible(flat);
        apply_filter();
    });
    add_context_menu(view_);
    add_context_menu(list_);
    connect(view_, &QTreeView::activated, this, [this](const QModelIndex& index) {
        if (const TreeModel::Node* node = TreeModel::node_at(index); node->repeat)
            select(model_->first_occurrence(node->file, node->library));
    });

    auto* page = new QWidget(this);
    auto* tools = new QHBoxLayout;
    tools->addWidget(search_, 1);
    tools->addWidget(problems_only_);
    tools->addWidget(as_list_);
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 6, 0, 0);
    layout->addLayout(tools);
    layout->addWidget(view_);
    layout->addWidget(list_);
    return page;
}

void TreePage::add_context_menu(QAbstractItemView* view) {
    view->setContextMenuPolicy(Qt::ActionsContextMenu);
    const auto add = [this, view](const char* key, const QKeySequence& shortcut, auto slot) {
        QAction* action = worded(new QAction(view), key);
        action->setObjectName(key);
        action->setShortcut(shortcut);
        action->setShortcutContext(Qt::WidgetShortcut);
        connect(action, &QAction::triggered, this, slot);
        view->addAction(action);
    };
    add("window.copy-name", QKeySequence::Copy, [this] { QApplication::clipboard()->setText(qt(selected_name_)); });
    add("window.copy-path", {},
        [this] { QApplication::clipboard()->setText(QDir::toNativeSeparators(qt(selected_path_))); });
    add("window.open-folder", {}, &TreePage::open_folder);
    add("window.who-needs", {}, [this] {
        const QString name = qt(selected_name_);
        as_list_->setChecked(false);
        search_->setText(name);
        tabs_->setCurrentWidget(details_);
        if (const auto place = place_of(library_anchor(name.toStdString())))
            select(model_->first_occurrence(place->first, place->second));
    });
}

void TreePage::open_folder() const {
    // A saved report may name anything, and only a folder is safe to open.
    if (const QString folder = QFileInfo(qt(before(selected_path_, "!/"))).absolutePath();
        !selected_path_.empty() && QFileInfo(folder).isDir())
        QDesktopServices::openUrl(QUrl::fromLocalFile(folder));
}

QWidget* TreePage::make_details() {
    auto* tabs = tabs_ = new QTabWidget(this);
    tabs->addTab(details_, {});
    tabs->addTab(symbol_page(*tabs, {{needed_title_, needed_, "window.needed"},
                                     {worded(new QLabel, "window.it-exports"), exports_, "window.exports"}}),
                 {});
    tabs->addTab(symbol_page(*tabs, {{worded(new QLabel, "window.it-imports"), imports_, "window.imports"}}), {});
    connect(tabs, &QTabWidget::tabBarClicked, this, [this] { is_page_chosen_ = true; });
    keep_current(tabs, [tabs] {
        for (int tab = 0; const char* key : {"label.search", "window.symbols", "window.imports"})
            tabs->setTabText(tab++, word(key));
    });
    connect(details_, &DocumentView::link_followed, this, &TreePage::link_followed);
    return tabs;
}

/// Two narrow columns would show only the start of each name.
void TreePage::resizeEvent(QResizeEvent* event) {
    QSplitter::resizeEvent(event);
    tabs_->widget(1)->findChild<QSplitter*>()->setOrientation(width() < 1000 ? Qt::Vertical : Qt::Horizontal);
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
    clear_details();
    if (as_list_->isChecked()) {
        modules_->show(job_.result(), filter_);
        return list_->setCurrentIndex(modules_->index(0, 0));
    }
    model_->show(job_.result(), filter_);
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

std::optional<std::pair<std::size_t, int>> TreePage::place_of(const std::string& anchor) const {
    const std::vector<FileReport>& files = job_.result()->report.files;
    for (std::size_t file = 0; file < files.size() && anchor.starts_with("library-"); ++file) {
        const auto& libraries = files[file].libraries;
        const Library* library = find_first(
            libraries, [&anchor](const Library& candidate) { return library_anchor(candidate.name) == anchor; });
        if (library != nullptr || library_anchor(files[file].name) == anchor)
            return std::pair(file, library != nullptr ? static_cast<int>(library - libraries.data()) : -1);
    }
    return std::nullopt;
}

bool TreePage::go_to(const std::string& anchor) {
    const auto place = place_of(anchor);
    if (place) {
        search_->clear();
        problems_only_->setChecked(false);
        as_list_->setChecked(false);
        select(model_->first_occurrence(place->first, place->second));
    }
    return place.has_value();
}

void TreePage::clear_details() {
    needed_->show({});
    imports_->show({});
    exports_->show({});
    selected_name_.clear();
    selected_path_.clear();
    details_->show_blocks({});
}

void TreePage::show_details(std::size_t file_index, int library, std::optional<int> parent) {
    clear_details();
    const Presentation& result = *job_.result();
    const FileReport& file = result.report.files.at(file_index);
    const auto named_at = [&file](int index) {
        const Library* found = index < 0 ? nullptr : &file.libraries.at(static_cast<std::size_t>(index));
        return found != nullptr ? std::pair(found->name, found->path.value_or(""))
                                : std::pair(std::string(paths::name(file.path)), file.path);
    };
    std::tie(selected_name_, selected_path_) = named_at(library);
    const NodeState& state = result.trees[file_index].at(library);
    details_->show_blocks(describe({result.report, Appearance::get().language()}, file, library, state),
                          result.document.glossary);
    const auto asker = library < 0
                           ? std::pair<std::string, std::string>()
                           : named_at(parent.value_or(file.libraries[static_cast<std::size_t>(library)].parent));
    needed_title_->setText(word("window.needs-from-it", {{"parent", asker.first}}));
    Strings lacking;
    for (const LoadFault* fault : state.faults) {
        if (fault->kind == FaultKind::symbol && fault->importer == asker.second)
            append(lacking, fault->symbols);
    }
    if (!is_page_chosen_)
        tabs_->setCurrentIndex(lacking.empty() ? 0 : 1);
    job_.ask(
        this,
        [name = selected_name_, path = selected_path_, asker, lacking](Session& session) {
            SymbolList list = session.symbols(path);
            Strings needed = needed_from(session.symbols(asker.second), name, list, lacking);
            return std::pair(std::move(list), std::move(needed));
        },
        [this, name = selected_name_, path = selected_path_, lacking,
         missing = missing_imports_of(file, selected_path_)](std::pair<SymbolList, Strings> lists) {
            if (path == selected_path_ && name == selected_name_) {
                needed_->show(std::move(lists.second), lacking);
                imports_->show(std::move(lists.first.imports), missing);
                exports_->show(std::move(lists.first.exports));
            }
        });
}

}  // namespace triage::ui
