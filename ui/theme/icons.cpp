#include "ui/theme/icons.h"

#include <QIconEngine>
#include <QPainter>

namespace headgate::ui {
namespace {

class GlyphEngine : public QIconEngine {
public:
    GlyphEngine(Icon glyph, QColor Theme::* ink) : glyph_(glyph), ink_(ink) {}

    QIconEngine* clone() const override { return new GlyphEngine(glyph_, ink_); }

    void paint(QPainter* painter, const QRect& place, QIcon::Mode mode, QIcon::State state) override {
        const QColor ink = state == QIcon::On ? theme().accent : theme().*ink_;
        QFont font(QStringLiteral("Material Icons"));
        font.setPixelSize(place.height());
        font.setStyleStrategy(QFont::NoSubpixelAntialias);
        painter->save();
        painter->setFont(font);
        painter->setPen(mode == QIcon::Disabled ? theme().wash(theme().dim, 0.5F) : ink);
        painter->drawText(place, Qt::AlignLeft | Qt::AlignVCenter, QChar(std::to_underlying(glyph_)));
        painter->restore();
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

private:
    Icon glyph_;
    QColor Theme::* ink_;
};

} // namespace

QIcon icon(Icon glyph, QColor Theme::* ink) {
    return QIcon(new GlyphEngine(glyph, ink));
}

} // namespace headgate::ui
