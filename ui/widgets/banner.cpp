#include "ui/widgets/banner.h"

namespace headgate::ui {

Banner::Banner() {
    setProperty("role", "banner");
    QHBoxLayout* parts = row({message_, button_}, 16);
    parts->setStretch(0, 1);
    parts->setContentsMargins(15, 7, 10, 7);
    setLayout(parts);
    message_->setMinimumHeight(22);
    hide();
    // A copy is called, since the action may lead to its own replacement.
    connect(button_, &QPushButton::clicked, this, [this] { std::invoke(std::function(action_)); });
}

void Banner::say(Tone tone, const QString& message, const QString& actionCaption,
                 std::function<void()> action) {
    for (QWidget* part : std::initializer_list<QWidget*>{this, message_, button_}) {
        setTone(part, tone);
    }
    message_->setText(message);
    setCaption(button_, actionCaption);
    button_->setVisible(!actionCaption.isEmpty());
    action_ = std::move(action);
    show();
}

} // namespace headgate::ui
