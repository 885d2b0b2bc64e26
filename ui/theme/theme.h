#pragma once

#include <QColor>
#include <QList>

namespace headgate::ui {

/// How near something is to trouble.
enum class Tone { Plain, Good, Near, Over };

struct Theme {
    bool isDark = true;
    QColor window;
    QColor card;
    QColor line;
    QColor text;
    QColor dim;
    QColor accent;
    QColor good;
    QColor near;
    QColor over;
    QList<QColor> series;

    QColor of(Tone tone) const;

    /// `color` laid thinly over the card's.
    QColor wash(const QColor& color, float strength) const;
};

const Theme& theme();

/// Restyles the whole application.
void applyTheme(bool dark);

} // namespace headgate::ui
