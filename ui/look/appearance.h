#pragma once

#include <QColor>
#include <QFont>
#include <QObject>
#include <QPalette>
#include <QString>
#include <QTranslator>
#include <QVariant>

#include "core/base/failure.h"
#include "core/present/document.h"

class QTabWidget;

namespace triage::ui {

enum class Theme { system, light, dark };

/// The language and colours of the whole program.
class Appearance : public QObject {
    Q_OBJECT

public:
    static Appearance& get();

    Language language() const { return language_; }
    Theme theme() const { return theme_; }
    void set_language(Language language);
    void set_theme(Theme theme);
    void set_system_dark(bool dark);

    QColor colour(Status status) const;
    QColor faint() const;
    QColor line() const;
    /// The background of something with a status.
    QColor tint(Status status, int percent = 10) const;
    QColor card() const { return palette_.base().color(); }

signals:
    void changed();

private:
    Appearance();
    bool dark() const { return theme_ == Theme::system ? system_dark_ : theme_ == Theme::dark; }

    void apply_colours();
    void translate_qt();

    QPalette palette_;
    QTranslator qt_words_;
    Language language_;
    Theme theme_ = Theme::system;
    bool system_dark_;
};

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// A sentence of the catalogue, in the current language.
QString word(std::string_view key, const Values& values = {});
/// Why a job could not be done.
QString reason_of(const Failure& failure);
/// For tool tips and message boxes, which would otherwise guess whether a text is HTML.
QString as_rich_text(const QString& plain);

QFont fixed_font();
QFont scaled(QFont font, double factor, bool bold = false);

/// The parent of a tab widget's pages. Under a style sheet, a widget that gets a new parent is styled again with all
/// its children, so large ones are made where they stay.
QWidget* page_stack(const QTabWidget& tabs);

/// Gives a widget one of the looks in the style sheet: "card", "fix", "drop", "primary", "chip" or "faint".
template <class Widget>
Widget* styled(Widget* widget, const char* look) {
    widget->setProperty("look", look);
    return widget;
}

/// Calls `apply` now, and whenever the language or theme changes while `owner` lives.
template <class Apply>
void keep_current(QObject* owner, Apply apply) {
    apply();
    QObject::connect(&Appearance::get(), &Appearance::changed, owner, apply);
}

/// Keeps a label, button or action in the current language.
template <class Widget>
Widget* worded(Widget* widget, const char* key) {
    keep_current(widget, [widget, key] { widget->setText(word(key)); });
    return widget;
}

/// The same for the name that a screen reader speaks.
template <class Widget>
Widget* named(Widget* widget, const char* key) {
    widget->setObjectName(qt(after(key, ".")));
    keep_current(widget, [widget, key] { widget->setAccessibleName(word(key)); });
    return widget;
}

}  // namespace triage::ui
