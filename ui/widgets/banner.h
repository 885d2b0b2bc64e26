#pragma once

#include "ui/widgets/parts.h"

#include <functional>

namespace headgate::ui {

/// A sentence that needs attention, with at most one thing to do about it.
class Banner : public QFrame {
public:
    Banner();

    void say(Tone tone, const QString& message, const QString& actionCaption = {},
             std::function<void()> action = {});

private:
    QLabel* message_ = paragraph();
    QPushButton* button_ = button({}, "link");
    std::function<void()> action_;
};

} // namespace headgate::ui
