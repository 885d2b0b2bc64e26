#include "ui/charts/time_chart.h"

#include "ui/charts/plot.h"
#include "ui/theme/series_colors.h"
#include "ui/widgets/format.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headgate::ui {
namespace {

constexpr QMarginsF aroundPlot(46, 10, 2, 24);
constexpr int labelSize = 11;

/// A round number at or above `value`, whose half is round too.
double roundTop(double value) {
    const double decade = std::pow(10, std::floor(std::log10(value)));
    constexpr std::array<double, 9> steps{1, 1.2, 1.6, 2, 3, 4, 6, 8, 10};
    return decade *
           *std::ranges::find_if(steps, [&](double step) { return step * decade >= value || step == 10; });
}

Duration tickStep(Duration span) {
    constexpr std::array<Duration, 9> steps{1min, 5min, 15min, 30min, 1h, 2h, 6h, 48h, 7 * 24h};
    return *std::ranges::find_if(steps,
                                 [&](Duration step) { return span / step <= 5 || step == steps.back(); });
}

/// The line's value at the point nearest to an instant, if the line reaches there.
std::optional<double> valueAt(const ChartLine& line, Instant at) {
    const auto after = std::ranges::lower_bound(line.points, at, {}, &ChartPoint::at);
    if (after == line.points.end() || after == line.points.begin() || !after->value) {
        return std::nullopt;
    }
    return at - std::prev(after)->at < after->at - at ? std::prev(after)->value : after->value;
}

} // namespace

TimeChart::TimeChart(const QString& title, Measure measure)
    : measure_(measure), plot_(std::make_unique<Plot>(measure == Measure::Dollars)) {
    setAccessibleName(title);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(200, 84);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

TimeChart::~TimeChart() = default;

void TimeChart::setContent(Content content) {
    content_ = std::move(content);
    const double highest =
        std::max({plot_->highest(content_.lines), content_.budget.value_or(Money()).dollars(),
                  content_.forecast.value_or(ChartPoint()).value.value_or(0)});
    if (measure_ == Measure::Count) {
        top_ = roundTop(std::max(highest * 1.05, 4.0));
    } else if (measure_ == Measure::Dollars) {
        top_ = highest > 0 ? roundTop(highest * 1.15) : 1;
    }
    plot_->setLines(content_.lines, content_.from, content_.to);

    QStringList values;
    const QMap<QString, double> ends = latest();
    for (auto end = ends.begin(); end != ends.end(); ++end) {
        values.append(end.key() + ' ' + valueText(end.value()));
    }
    setAccessibleDescription(values.isEmpty() ? content_.emptyText : values.join(", "));
    stale_ = true;
    update();
}

QMap<QString, double> TimeChart::latest() const {
    return plot_->latest();
}

void TimeChart::setCrosshair(std::optional<Instant> at) {
    crosshair_ = at;
    update();
}

QRectF TimeChart::plotArea() const {
    return QRectF(rect()).marginsRemoved(aroundPlot);
}

QPointF TimeChart::place(Instant at, double value) const {
    const QRectF area = plotArea();
    return {area.left() +
                area.width() * toSeconds(at - content_.from) / toSeconds(content_.to - content_.from),
            area.bottom() - area.height() * value / top_};
}

QString TimeChart::valueText(double value) const {
    if (measure_ == Measure::Share) {
        return Format::percent(value);
    }
    return measure_ == Measure::Count ? Format::count(value) : Format::dollars(value);
}

void TimeChart::drawAxes(QPainter& painter) const {
    const QRectF area = plotArea();
    for (const double value : {0.0, top_ / 2, top_}) {
        const double y = std::round(place(content_.from, value).y());
        painter.setPen(theme().line);
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        painter.setPen(theme().dim);
        const bool wholeDollars = measure_ == Measure::Dollars && (value >= 1 || value == 0);
        painter.drawText(QRectF(0, y - 8, area.left() - 8, 16),
                         Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                         wholeDollars ? '$' + Format::count(value) : valueText(value));
    }
    const Duration step = tickStep(content_.to - content_.from);
    const std::chrono::seconds zone(content_.clock(content_.from).offsetFromUtc());
    const Duration intoStep = (content_.from.time_since_epoch() + zone) % step;
    for (Instant tick = content_.from + (step - intoStep) % step; tick <= content_.to; tick += step) {
        const bool endsDay = measure_ == Measure::Dollars && tick == content_.to;
        const QString label =
            endsDay ? tr("24:00")
                    : QLocale().toString(content_.clock(tick), step > 24h ? tr("d MMM") : tr("HH:mm"));
        const double width = painter.fontMetrics().horizontalAdvance(label);
        const double left = std::clamp(place(tick, 0).x() - width / 2, area.left(),
                                       std::max(area.right() - width, area.left()));
        painter.drawText(QPointF(left, area.bottom() + 19), label);
    }
}

void TimeChart::drawBudget(QPainter& painter) const {
    if (content_.budget) {
        const QPointF left = place(content_.from, content_.budget->dollars());
        painter.setPen(QPen(theme().over, 1.2, Qt::DashLine, Qt::FlatCap));
        painter.drawLine(left, place(content_.to, content_.budget->dollars()));
        painter.drawText(left + QPointF(5, -5), tr("budget %1").arg(Format::exactMoney(*content_.budget)));
    }
    if (content_.forecast && !content_.lines.empty() && !content_.lines.front().points.empty()) {
        const QList<double> parts = latest().values();
        painter.setPen(QPen(content_.forecast->at < content_.to ? theme().near : theme().dim, 1.4,
                            Qt::DotLine, Qt::FlatCap));
        painter.drawLine(
            place(content_.lines.front().points.back().at, std::accumulate(parts.begin(), parts.end(), 0.0)),
            place(content_.forecast->at, content_.forecast->value.value_or(0)));
    }
}

void TimeChart::render() {
    const QSize pixels = size() * devicePixelRatio();
    if (picture_.size() != pixels) {
        picture_ = QPixmap(pixels);
        picture_.setDevicePixelRatio(devicePixelRatio());
    }
    picture_.fill(theme().card);
    QPainter painter(&picture_);
    QFont small = font();
    if (latest().isEmpty() || !content_.clock) {
        painter.setFont(small);
        painter.setPen(theme().dim);
        painter.drawText(rect().adjusted(24, 0, -24, -12), Qt::AlignCenter | Qt::TextWordWrap,
                         content_.emptyText);
        return;
    }
    small.setPixelSize(labelSize);
    painter.setFont(small);
    drawAxes(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    plot_->paint(painter, plotArea(), top_);
    drawBudget(painter);
}

void TimeChart::drawReadout(QPainter& painter, Instant at) const {
    constexpr int rowHeight = 15;
    constexpr int padding = 7;
    struct Entry {
        double value;
        QColor color;
        QString text;
    };
    QFont small = font();
    small.setPixelSize(labelSize);
    painter.setFont(small);
    const QString heading = QLocale().toString(content_.clock(at), tr("d MMM, HH:mm:ss"));
    std::vector<Entry> entries;
    int widest = painter.fontMetrics().horizontalAdvance(heading);
    for (const ChartLine& line : content_.lines) {
        if (const auto value = valueAt(line, at)) {
            const QString name = painter.fontMetrics().elidedText(Format::line(line), Qt::ElideMiddle, 170);
            entries.push_back({*value, seriesColor(line.kind, line.name), valueText(*value) + "  " + name});
            widest = std::max(widest, painter.fontMetrics().horizontalAdvance(entries.back().text) + 12);
        }
    }
    // What matters most comes first, in case not all fit: the emptiest, or the largest.
    std::ranges::stable_sort(entries, {}, [&](const Entry& entry) {
        return measure_ == Measure::Share ? entry.value : -entry.value;
    });
    entries.resize(
        std::min(entries.size(), static_cast<std::size_t>((height() - 2 * padding) / rowHeight - 1)));
    if (entries.empty()) {
        return;
    }
    QRectF box(place(at, 0).x() + 10, 0.5, widest + 2 * padding,
               static_cast<double>(entries.size() + 1) * rowHeight + 2 * padding - 2);
    if (box.right() > width() - 1) {
        box.moveRight(box.left() - 20);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme().line);
    painter.setBrush(theme().window);
    painter.drawRoundedRect(box, 6, 6);
    QPointF baseline = box.topLeft() + QPointF(padding, padding + 10);
    painter.setPen(theme().dim);
    painter.drawText(baseline, heading);
    for (const Entry& entry : entries) {
        baseline.ry() += rowHeight;
        painter.setPen(Qt::NoPen);
        painter.setBrush(entry.color);
        painter.drawEllipse(baseline + QPointF(3, -4), 3, 3);
        painter.setPen(theme().text);
        painter.drawText(baseline + QPointF(12, 0), entry.text);
    }
}

void TimeChart::paintEvent(QPaintEvent* /*event*/) {
    if (std::exchange(stale_, false) || picture_.size() != size() * devicePixelRatio()) {
        render();
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    if (crosshair_ && *crosshair_ >= content_.from && *crosshair_ <= content_.to && !latest().isEmpty()) {
        painter.setPen(QPen(theme().dim, 1, Qt::DotLine));
        painter.drawLine(place(*crosshair_, 0), place(*crosshair_, top_));
        drawReadout(painter, *crosshair_);
    }
}

void TimeChart::mouseMoveEvent(QMouseEvent* event) {
    const double share = (event->position().x() - plotArea().left()) / plotArea().width();
    Q_EMIT pointedAt(
        share < 0 || share > 1
            ? std::nullopt
            : std::optional(content_.from + fromSeconds(share * toSeconds(content_.to - content_.from))));
}

void TimeChart::leaveEvent(QEvent* /*event*/) {
    Q_EMIT pointedAt(std::nullopt);
}

void TimeChart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) {
        setContent(content_); // For the new theme's colours.
    }
}

} // namespace headgate::ui
