#include "ui/result/answer_panel.h"

#include <QBoxLayout>
#include <span>

#include "core/base/containers.h"
#include "ui/look/appearance.h"

namespace triage::ui {

bool is_part_of_answer(const Chapter& chapter) {
    return has(Strings{"environments", "plan", "repair", "attempts", "kept-fixes", "findings"}, chapter.id);
}

std::vector<Block> answer_of(const Document& document) {
    std::vector<Block> blocks;
    const bool has_attempts = any_of(document.chapters, [](const Chapter& each) { return each.id == "attempts"; });
    for (const Chapter& chapter : document.chapters) {
        if (has_attempts && is_part_of_answer(chapter))
            blocks.push_back({.line = {{chapter.title, Span::Style::strong}}});
        for (const Block& block : is_part_of_answer(chapter) ? std::span(chapter.blocks) : std::span<const Block>()) {
            if (document.first_card_leads && block.anchor == "finding-1")
                append(blocks, block.children);
            else
                blocks.emplace_back(block).open = block.open && block.kind != Block::Kind::card;
        }
    }
    return blocks;
}

AnswerPanel::AnswerPanel(QWidget* parent)
    : QWidget(parent),
      lead_(named(new DocumentView, "window.why")),
      fix_(named(new FixCard, "window.fix-card")),
      rest_(named(new DocumentView, "window.details")) {
    lead_->fit_to_text();
    rest_->fit_to_text();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 6, 0, 6);
    for (QWidget* part : std::initializer_list<QWidget*>{lead_, fix_, rest_})
        layout->addWidget(part);
    layout->addStretch(1);
}

bool AnswerPanel::show_answer(const Document& document) {
    const std::vector<Block> blocks = answer_of(document);
    const auto fix = std::ranges::find(blocks, Block::Kind::fix, &Block::kind);
    const bool has_fix = fix != blocks.end();
    std::vector<Block> lead(blocks.begin(), has_fix ? fix : blocks.begin());
    for (Block& block : lead)
        block.label.clear();
    lead_->setVisible(!lead.empty());
    lead_->show_blocks(std::move(lead), document.glossary);
    fix_->setVisible(has_fix);
    if (has_fix)
        fix_->show_fix(*fix, document.glossary);
    rest_->show_blocks({has_fix ? fix + 1 : blocks.begin(), blocks.end()}, document.glossary);
    return !blocks.empty();
}

QWidget* make_gpu_card(const Block& card, const Values& glossary) {
    auto* frame = styled(new QFrame, "card");
    auto* facts = named(new DocumentView, "window.gpu-card");
    facts->fit_to_text();
    facts->show_blocks({card}, glossary);
    (new QVBoxLayout(frame))->addWidget(facts);
    return frame;
}

std::vector<Block> gpu_cards_of(const Document& document) {
    std::vector<Block> cards;
    if (const Chapter* devices =
            find_first(document.chapters, [](const Chapter& each) { return each.id == "devices"; }))
        std::ranges::copy_if(devices->blocks, std::back_inserter(cards),
                             [](const Block& card) { return card.fill >= 0 && !card.detail; });
    return cards;
}

QScrollArea* scrolling(QWidget* contents, QWidget* parent) {
    auto* page = styled(new QScrollArea(parent), "bare");
    page->setWidgetResizable(true);
    page->setFocusPolicy(Qt::NoFocus);
    page->setWidget(contents);
    return page;
}

}  // namespace triage::ui
