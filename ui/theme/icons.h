#pragma once

#include "ui/theme/theme.h"

#include <QIcon>

namespace headgate::ui {

/// Each value is a character of the font Material Icons.
enum class Icon : char16_t {
    Overview = 0xe871,
    Spend = 0xe26b,
    Buckets = 0xe798,
    Calls = 0xe8ef,
    Users = 0xe7fd,
    Models = 0xe322,
    Limits = 0xe429,
    Routing = 0xe0b6,
    History = 0xe889,
    TestClient = 0xe0b7,

    Back = 0xe5c4,
    Close = 0xe5cd,
    Copy = 0xe14d,
    Done = 0xe86c,
    Down = 0xe5db,
    Export = 0xe2c4,
    Find = 0xe8b6,
    Import = 0xe2c6,
    Key = 0xe0da,
    Menu = 0xe5d2,
    Pause = 0xe034,
    Reconcile = 0xf0c5,
    Redo = 0xe15a,
    Resume = 0xe037,
    Statement = 0xef6e,
    Undo = 0xe166,
    Up = 0xe5d8,
    ZoomOut = 0xe900,
};

/// Follows the theme, and takes the accent while its button is checked. The glyph is drawn at the left of its
/// place, so a place that is wider than it is high leaves a gap before a caption.
QIcon icon(Icon glyph, QColor Theme::* ink = &Theme::dim);

} // namespace headgate::ui
