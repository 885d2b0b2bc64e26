#include "ui/charts/range_picker.h"

#include "ui/widgets/format.h"

#include <QAction>

#include <algorithm>

namespace headgate::ui {
namespace {

using Kind = TimeRange::Kind;

constexpr std::array<TimeRange, 10> ranges{{{Kind::Last, 5min},
                                            {Kind::Last, 15min},
                                            {Kind::Last, 1h},
                                            {Kind::Last, 6h},
                                            {Kind::Last, 24h},
                                            {Kind::Last, 7 * 24h},
                                            {Kind::Last, 30 * 24h},
                                            {Kind::ThisMonth},
                                            {Kind::LastMonth},
                                            {Kind::Last, 395 * 24h}}};

} // namespace

TimeFocus::TimeFocus() : pause_(new QAction(tr("Pause the charts"), this)) {
    withIcon(pause_, Icon::Pause)->setCheckable(true);
    pause_->setShortcut(tr("Ctrl+P"));
}

void TimeFocus::setRange(const TimeRange& range) {
    range_ = range;
    beforeZoom_ = range.kind == Kind::Fixed ? beforeZoom_ : range;
    Q_EMIT rangeChanged();
}

RangePicker::RangePicker(TimeFocus& focus) : focus_(focus) {
    ranges_->addItems({tr("Last 5 min"), tr("Last 15 min"), tr("Last hour"), tr("Last 6 hours"),
                       tr("Last 24 hours"), tr("Last 7 days"), tr("Last 30 days"), tr("This month"),
                       tr("Last month"), tr("Last 13 months")});
    ranges_->setFixedWidth(140);
    setLayout(row({zoomOut_, ranges_}, 10));
    follow();
    connect(&focus, &TimeFocus::rangeChanged, this, &RangePicker::follow);
    connect(zoomOut_, &QPushButton::clicked, &focus, &TimeFocus::zoomOut);
    connect(ranges_, &QComboBox::activated, this,
            [this](int index) { focus_.setRange(ranges.at(static_cast<std::size_t>(index))); });
}

void RangePicker::follow() {
    const auto* known = std::ranges::find(ranges, focus_.range());
    ranges_->setPlaceholderText(tr("Zoomed to %1").arg(Format::duration(focus_.range().length)));
    ranges_->setCurrentIndex(known == ranges.end() ? -1 : static_cast<int>(known - ranges.begin()));
    zoomOut_->setVisible(known == ranges.end());
}

} // namespace headgate::ui
