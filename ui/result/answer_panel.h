#pragma once

#include <QScrollArea>

#include "ui/result/fix_card.h"

namespace triage::ui {

bool is_part_of_answer(const Chapter& chapter);
/// The plan, the inside of the finding that leads, and the other findings folded.
std::vector<Block> answer_of(const Document& document);

/// Why, needed beside found, the fix, and folded beneath them all the rest of the findings.
class AnswerPanel : public QWidget {
    Q_OBJECT

public:
    explicit AnswerPanel(QWidget* parent = nullptr);

    /// False if the document has neither findings nor a plan.
    bool show_answer(const Document& document);
    FixCard& fix_card() { return *fix_; }
    DocumentView& rest() { return *rest_; }

private:
    DocumentView* lead_;
    FixCard* fix_;
    DocumentView* rest_;
};

/// A rounded card with a GPU's facts.
QWidget* make_gpu_card(const Block& card, const Values& glossary);
/// Those of a document's devices that have such a card.
std::vector<Block> gpu_cards_of(const Document& document);
/// A page that scrolls as a whole.
QScrollArea* scrolling(QWidget* contents, QWidget* parent = nullptr);

}  // namespace triage::ui
