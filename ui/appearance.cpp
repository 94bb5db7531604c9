#include "ui/appearance.h"

#include <QApplication>
#include <array>

#include "core/base/unicode.h"
#include "core/engine/output.h"

namespace triage::ui {
namespace {

QPalette make_palette(bool dark) {
    // Fusion draws outlines in a darker shade of this, so it must stay well above the fields' own colour.
    const QColor window(dark ? 0x30363f : 0xf3f4f6);
    const QColor text(dark ? 0xe6e9ee : 0x1b1f24);
    QPalette palette(QColor(dark ? 0x3a414c : 0xf8f9fa), window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, QColor(0x808890));
    }
    palette.setColor(QPalette::Base, QColor(dark ? 0x1e2229 : 0xffffff));
    palette.setColor(QPalette::AlternateBase, QColor(dark ? 0x2a3039 : 0xeef1f4));
    palette.setColor(QPalette::PlaceholderText, QColor(dark ? 0x9ba5b1 : 0x59636e));
    palette.setColor(QPalette::Link, QColor(dark ? 0x79b4ff : 0x0b5cc4));
    palette.setColor(QPalette::Highlight, QColor(dark ? 0x2f4a6e : 0xcfe2fb));
    palette.setColor(QPalette::HighlightedText, text);
    return palette;
}

}  // namespace

Appearance::Appearance()
    : language_(system_language()), system_dark_(QApplication::palette().window().color().lightness() < 128) {
    QApplication::setStyle("Fusion");
    QApplication::setPalette(make_palette(dark()));
}

Appearance& Appearance::get() {
    static Appearance appearance;
    return appearance;
}

void Appearance::set_language(Language language) {
    if (std::exchange(language_, language) != language)
        emit changed();
}

void Appearance::set_theme(Theme theme) {
    theme_ = theme;
    QApplication::setPalette(make_palette(dark()));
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
    return dark() ? 0x353c46 : 0xd8dde3;
}

QColor Appearance::tint(Status status) const {
    const QColor base = make_palette(dark()).base().color();
    const QColor strong = colour(status);
    const auto mix = [](int mostly, int a_little) { return (mostly * 9 + a_little) / 10; };
    return {mix(base.red(), strong.red()), mix(base.green(), strong.green()), mix(base.blue(), strong.blue())};
}

QString word(std::string_view key, const Values& values) {
    return qt(printable(say_or_name(Appearance::get().language(), key, values)));
}

QString as_rich_text(const QString& plain) {
    return "<p>" + plain.toHtmlEscaped() + "</p>";
}

}  // namespace triage::ui
