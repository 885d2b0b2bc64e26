#include "ui/theme/theme.h"

#include "core/base/files.h"

#include <QApplication>
#include <QFont>
#include <QRegularExpression>
#include <QStyle>

#include <array>
#include <cmath>

namespace headgate::ui {
namespace {

Theme darkTheme() {
    return {true,
            0x0f1318,
            0x171c23,
            0x272e38,
            0xe6eaf0,
            0x8b96a5,
            0x5aa2ff,
            0x45c496,
            0xf0b452,
            0xf0706a,
            {0x5aa2ffU, 0x45c496U, 0xa98bfaU, 0xe889bfU, 0xf0a35eU, 0x55cfe0U, 0xc5d265U, 0xf08a80U,
             0x8f9ff2U, 0xc9a98aU}};
}

Theme lightTheme() {
    return {false,
            0xf3f5f8,
            0xffffff,
            0xdce1e8,
            0x1a212b,
            0x5d6877,
            0x1a66d1,
            0x12805a,
            0x9a6200,
            0xc6352e,
            {0x2272e0U, 0x14996bU, 0x7c52e0U, 0xcf4a97U, 0xd9731aU, 0x0f96adU, 0x7f8f12U, 0xd6503fU,
             0x4a55b5U, 0x94704dU}};
}

Theme& current() {
    static Theme active = darkTheme();
    return active;
}

QPalette paletteOf(const Theme& colors) {
    QPalette palette(colors.card, colors.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, colors.text);
    }
    palette.setColor(QPalette::Base, colors.card);
    palette.setColor(QPalette::PlaceholderText, colors.dim);
    palette.setColor(QPalette::Highlight, colors.wash(colors.accent, 0.35F));
    palette.setColor(QPalette::Link, colors.accent);
    return palette;
}

QString styleSheetOf(const Theme& colors) {
    const std::initializer_list<std::pair<QString, QColor>> names{
        {"window", colors.window},
        {"card", colors.card},
        {"line", colors.line},
        {"text", colors.text},
        {"dim", colors.dim},
        {"faint", colors.wash(colors.dim, 0.6F)},
        {"hover", colors.wash(colors.dim, 0.1F)},
        {"accent", colors.accent},
        {"onAccent", colors.isDark ? colors.window : colors.card},
        {"selected", colors.wash(colors.accent, 0.15F)},
        {"good", colors.good},
        {"near", colors.near},
        {"nearWash", colors.wash(colors.near, 0.09F)},
        {"nearEdge", colors.wash(colors.near, 0.42F)},
        {"over", colors.over},
        {"overWash", colors.wash(colors.over, 0.09F)},
        {"overEdge", colors.wash(colors.over, 0.42F)}};
    QString sheet = QString::fromStdString(resourceText("theme.qss"));
    for (const auto& [name, color] : names) {
        sheet.replace(QRegularExpression('@' + name + "\\b"), color.name());
    }
    return sheet;
}

} // namespace

QColor Theme::of(Tone tone) const {
    const std::array<QColor, 4> colors{accent, good, near, over};
    return colors.at(static_cast<std::size_t>(tone));
}

QColor Theme::wash(const QColor& color, float strength) const {
    return QColor::fromRgbF(std::lerp(card.redF(), color.redF(), strength),
                            std::lerp(card.greenF(), color.greenF(), strength),
                            std::lerp(card.blueF(), color.blueF(), strength));
}

const Theme& theme() {
    return current();
}

void applyTheme(bool dark) {
    current() = dark ? darkTheme() : lightTheme();
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
        QFont font = QApplication::font();
        font.setFamilies({"Inter", font.family()});
        font.setPixelSize(13);
        QApplication::setFont(font);
    }
    QApplication::setPalette(paletteOf(theme()));
    qApp->setStyleSheet(styleSheetOf(theme()));
}

} // namespace headgate::ui
