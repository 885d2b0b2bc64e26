#include "ui/draft/refusal_bars.h"

#include "ui/theme/theme.h"

#include <QPainter>

namespace headgate::ui {

RefusalBars::RefusalBars() {
    setFixedHeight(56);
    setAccessibleName(tr("Refusals over time"));
}

void RefusalBars::setCounts(std::vector<std::int64_t> before, std::vector<std::int64_t> after) {
    before_ = std::move(before);
    after_ = std::move(after);
    update();
}

void RefusalBars::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(0, height() - 1, width(), 1, theme().line);
    if (before_.empty()) {
        return;
    }
    const auto most =
        static_cast<double>(std::max({std::ranges::max(before_), std::ranges::max(after_), std::int64_t{1}}));
    const double step = width() / static_cast<double>(before_.size());
    for (std::size_t index = 0; index < before_.size(); ++index) {
        const auto bar = [&](std::int64_t count) {
            const int tall = static_cast<int>(std::ceil(static_cast<double>(count) / most * (height() - 1)));
            return QRect(static_cast<int>(static_cast<double>(index) * step), height() - 1 - tall,
                         static_cast<int>(step) - 1, tall);
        };
        painter.fillRect(bar(std::max(before_[index], after_[index])),
                         after_[index] > before_[index] ? theme().near : theme().line);
        painter.fillRect(bar(std::min(before_[index], after_[index])), theme().dim);
    }
}

} // namespace headgate::ui
