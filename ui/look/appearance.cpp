#include "ui/look/appearance.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QStackedWidget>
#include <QTabWidget>
#include <array>

#include "core/base/unicode.h"
#include "core/engine/output.h"

namespace triage::ui {
namespace {

QPalette make_palette(bool dark) {
    const QColor window(dark ? 0x15181d : 0xf3f5f9);
    const QColor text(dark ? 0xe6e9ee : 0x1b1f24);
    QPalette palette(QColor(dark ? 0x3a414c : 0xf8f9fa), window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, QColor(0x808890));
    }
    palette.setColor(QPalette::Base, QColor(dark ? 0x20252d : 0xffffff));
    palette.setColor(QPalette::AlternateBase, QColor(dark ? 0x2a3039 : 0xeef1f4));
    palette.setColor(QPalette::PlaceholderText, QColor(dark ? 0x9ba5b1 : 0x59636e));
    palette.setColor(QPalette::Link, QColor(dark ? 0x79b4ff : 0x0b5cc4));
    palette.setColor(QPalette::Highlight, QColor(dark ? 0x2a405f : 0xdbe8fd));
    palette.setColor(QPalette::HighlightedText, text);
    return palette;
}

}  // namespace

Appearance::Appearance()
    : language_(system_language()), system_dark_(QApplication::palette().window().color().lightness() < 128) {
    QApplication::setStyle("Fusion");
    // Where the system's own font is not installed, as under Wine, Qt would take the first there is.
    QFont font = QApplication::font();
    font.setFamilies({font.family(), "Segoe UI", "Tahoma", "DejaVu Sans", "Microsoft YaHei UI", "Noto Sans CJK SC"});
    font.setStyleHint(QFont::SansSerif);
    QApplication::setFont(font);
    apply_colours();
    translate_qt();
}

void Appearance::apply_colours() {
    const QPalette palette = make_palette(dark());
    if (palette.window() == palette_.window() && !qApp->styleSheet().isEmpty())
        return;
    palette_ = palette;
    QFile file(":/window.qss");
    QString sheet = file.open(QFile::ReadOnly) ? file.readAll() : "";
    for (const auto& [name, value] : {std::pair("@page", palette.window().color()),
                                      {"@card", card()},
                                      {"@text", palette.text().color()},
                                      {"@faint", faint()},
                                      {"@wrong", colour(Status::error)},
                                      {"@line", line()},
                                      {"@accent", palette.link().color()},
                                      {"@chip", palette.alternateBase().color()},
                                      {"@selected", palette.highlight().color()}})
        sheet.replace(name, value.name());
    QApplication::setPalette(palette);
    qApp->setStyleSheet(sheet);
    // Windows gives these fonts of their own, anew with each style.
    for (const char* widget :
         {"QMenu", "QMenuBar", "QAbstractItemView", "QListView", "QMessageBox", "QStatusBar", "QTipLabel"})
        QApplication::setFont(QApplication::font(), widget);
}

/// For file dialogs and the menus of text fields.
void Appearance::translate_qt() {
    QApplication::removeTranslator(&qt_words_);
    if (language_ == Language::chinese && qt_words_.load(":/qtbase_zh_CN.qm"))
        QApplication::installTranslator(&qt_words_);
}

Appearance& Appearance::get() {
    static Appearance appearance;
    return appearance;
}

void Appearance::set_language(Language language) {
    if (std::exchange(language_, language) == language)
        return;
    translate_qt();
    emit changed();
}

void Appearance::set_theme(Theme theme) {
    theme_ = theme;
    apply_colours();
    emit changed();
}

void Appearance::set_system_dark(bool dark) {
    if (std::exchange(system_dark_, dark) != dark)
        set_theme(theme_);
}

QColor Appearance::colour(Status status) const {
    constexpr std::array<QRgb, 5> on_light{0x14733a, 0x0b5cc4, 0x6b4fb3, 0x8f5c00, 0xc21f2c};
    constexpr std::array<QRgb, 5> on_dark{0x5fd08a, 0x79b4ff, 0xbda6f7, 0xefbb57, 0xff8a90};
    return (dark() ? on_dark : on_light).at(static_cast<std::size_t>(status));
}

QColor Appearance::faint() const {
    return dark() ? 0x9ba5b1 : 0x59636e;
}

QColor Appearance::line() const {
    return dark() ? 0x3d4550 : 0xd8dde3;
}

QColor Appearance::tint(Status status, int percent) const {
    const QColor base = card();
    const QColor strong = colour(status);
    const auto mix = [percent](int mostly, int a_little) {
        return (mostly * (100 - percent) + a_little * percent) / 100;
    };
    return {mix(base.red(), strong.red()), mix(base.green(), strong.green()), mix(base.blue(), strong.blue())};
}

QString word(std::string_view key, const Values& values) {
    const WindowWording wording;
    return qt(printable(say_or_name(Appearance::get().language(), key, values)));
}

QString reason_of(const Failure& failure) {
    const WindowWording wording;
    return qt(describe(failure, Appearance::get().language()));
}

QFont fixed_font() {
    static const QString family = [] {
        for (const char* name : {"Consolas", "DejaVu Sans Mono"}) {
            if (QFontDatabase::hasFamily(name))
                return QString(name);
        }
        return QFontDatabase::systemFont(QFontDatabase::FixedFont).family();
    }();
    QFont font = QApplication::font();
    font.setFamilies({family});
    font.setStyleHint(QFont::Monospace);
    return font;
}

QFont scaled(QFont font, double factor, bool bold) {
    font.setPointSizeF(font.pointSizeF() * factor);
    font.setBold(bold);
    return font;
}

QWidget* page_stack(const QTabWidget& tabs) {
    return tabs.findChild<QStackedWidget*>(QString(), Qt::FindDirectChildrenOnly);
}

QString as_rich_text(const QString& plain) {
    return "<p>" + plain.toHtmlEscaped() + "</p>";
}

}  // namespace triage::ui
