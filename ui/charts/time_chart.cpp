#include "ui/charts/time_chart.h"

#include "ui/charts/axis.h"
#include "ui/charts/plot.h"
#include "ui/widgets/format.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headgate::ui {
namespace {

constexpr QMarginsF aroundPlot(8, 10, 2, 24);
constexpr double narrowestLabels = 38; // Enough for most, so that charts line up.
constexpr int labelSize = 11;
constexpr double shortestDrag = 6;

/// The point nearest to an instant, if the line reaches there.
ChartPoint pointAt(const ChartLine& line, Instant at) {
    const auto after = std::ranges::lower_bound(line.points, at, {}, &ChartPoint::at);
    if (after == line.points.end() || after == line.points.begin() || !after->value) {
        return {at};
    }
    return at - std::prev(after)->at < after->at - at ? *std::prev(after) : *after;
}

} // namespace

TimeChart::TimeChart() : plot_(std::make_unique<Plot>(false)) {
    setFocusPolicy(Qt::TabFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(200, 84);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

TimeChart::~TimeChart() = default;

void TimeChart::setMeasure(Measure measure) {
    measure_ = measure;
    top_ = 1;
    plot_ = std::make_unique<Plot>(measure == Measure::StackedDollars);
    setContent({});
}

void TimeChart::setContent(Content content) {
    content_ = std::move(content);
    const double highest =
        std::max({plot_->highest(content_.lines), content_.budget.value_or(Money()).dollars(),
                  content_.forecast.value_or(ChartPoint()).value.value_or(0)});
    if (measure_ == Measure::Count) {
        top_ = roundTop(std::max(highest * 1.05, 4.0));
    } else if (measure_ != Measure::Share) {
        top_ = highest > 0 ? roundTop(highest * 1.15) : 1;
    }
    isPlotStale_ = true;
    const QFontMetricsF labels(labelFont());
    labelWidth_ = std::ceil(std::max({narrowestLabels, labels.horizontalAdvance(axisText(top_)),
                                      labels.horizontalAdvance(axisText(top_ / 2))}));

    QStringList values;
    for (const ChartLine& line : content_.lines) {
        const auto known = std::ranges::find_last_if(
            line.points, [](const ChartPoint& point) { return point.value.has_value(); });
        if (!known.empty()) {
            values.append(Format::line(line) + ' ' + valueText(*known.front().value));
        }
    }
    hasPoints_ = !values.isEmpty() && content_.clock;
    setAccessibleDescription(values.isEmpty() ? content_.emptyText : values.join(", "));
    const std::size_t now = appearance();
    stale_ = std::exchange(appearance_, now) != now || stale_;
    if (stale_ || crosshair_) {
        update();
    }
}

// A hash of the content in whole pixels. Times count from the epoch, so that all points move in the same
// frame.
std::size_t TimeChart::appearance() const {
    const QRectF area = plotArea();
    const Duration perPixel =
        std::max<Duration>((content_.to - content_.from) / std::max(std::lround(area.width()), 1L), 1us);
    const auto hashOf = [&](const ChartPoint& point, std::size_t seed) {
        return qHashMulti(seed, point.at.time_since_epoch() / perPixel,
                          point.value ? std::lround(*point.value / top_ * area.height()) : -1);
    };
    std::size_t hash = qHashMulti(0, content_.emptyText, top_, content_.marks.size(),
                                  content_.budget.value_or(Money()).nanos(),
                                  content_.from.time_since_epoch() / perPixel, perPixel / 1ms);
    hash = hashOf(content_.forecast.value_or(ChartPoint()), hash);
    for (const ChartLine& line : content_.lines) {
        hash = qHashMulti(hash, content_.colors.of(line).rgb(), line.kind == ChartLine::Kind::Everyone);
        for (const ChartPoint& point : line.points) {
            hash = hashOf(point, hash);
        }
    }
    return hash;
}

QMap<QString, double> TimeChart::latest() const {
    if (std::exchange(isPlotStale_, false)) {
        plot_->setLines(content_.lines, content_.colors, content_.from, content_.to);
    }
    return plot_->latest();
}

void TimeChart::setCrosshair(std::optional<Instant> at) {
    crosshair_ = at;
    update();
}

QRectF TimeChart::plotArea() const {
    return QRectF(rect()).marginsRemoved(aroundPlot).adjusted(labelWidth_, 0, 0, 0);
}

QFont TimeChart::labelFont() const {
    QFont small = font();
    small.setPixelSize(labelSize);
    return small;
}

QString TimeChart::axisText(double value) const {
    return measure_ >= Measure::Dollars ? Format::roundDollars(value) : valueText(value);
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
    if (measure_ == Measure::Seconds) {
        return Format::duration(fromSeconds(value));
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
        painter.drawText(QRectF(0, y - 8, area.left() - 8, 16),
                         Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, axisText(value));
    }
    const Duration step = tickStep(content_.to - content_.from, area.width() > 280 ? 5 : 3);
    const QString ofADay = step < 1min ? tr("HH:mm:ss") : tr("HH:mm");
    const std::chrono::seconds zone(content_.clock(content_.from).offsetFromUtc());
    const Duration intoStep = (content_.from.time_since_epoch() + zone) % step;
    for (Instant tick = content_.from + (step - intoStep) % step; tick <= content_.to; tick += step) {
        const bool endsDay = content_.isOneDay && tick == content_.to;
        const QString label =
            endsDay ? tr("24:00")
                    : QLocale().toString(content_.clock(tick), step >= 24h ? tr("d MMM") : ofADay);
        const double width = painter.fontMetrics().horizontalAdvance(label);
        const double left = std::clamp(place(tick, 0).x() - width / 2, area.left(),
                                       std::max(area.right() - width, area.left()));
        painter.drawText(QPointF(left, area.bottom() + 19), label);
    }
}

void TimeChart::drawMarks(QPainter& painter) const {
    for (const ChartMark& mark : content_.marks) {
        if (mark.at >= content_.from && mark.at <= content_.to) {
            const QPointF foot = place(mark.at, 0);
            painter.setPen(Qt::NoPen);
            painter.setBrush(mark.block.empty() ? theme().accent : theme().over);
            painter.drawPolygon(QPolygonF{foot + QPointF(0, 1), foot + QPointF(4, 7), foot + QPointF(-4, 7)});
        }
    }
    painter.setBrush(Qt::NoBrush); // Qt Charts would fill a dashed line's shape with it.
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
    picture_.fill(isOnWell_ ? theme().window : theme().card);
    QPainter painter(&picture_);
    if (!hasPoints_ || latest().isEmpty()) {
        painter.setFont(font());
        painter.setPen(theme().dim);
        painter.drawText(rect().adjusted(24, 0, -24, -12), Qt::AlignCenter | Qt::TextWordWrap,
                         content_.emptyText);
        return;
    }
    painter.setFont(labelFont());
    drawAxes(painter);
    drawMarks(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    plot_->paint(painter, plotArea(), top_);
    drawBudget(painter);
}

const ChartLines& TimeChart::linesAround(Instant at) const {
    const bool isDetailed = std::ranges::any_of(
        content_.detail, [at](const ChartLine& line) { return pointAt(line, at).value.has_value(); });
    return isDetailed ? content_.detail : content_.lines;
}

Readout TimeChart::readoutAt(Instant at) const {
    Instant shown = at;
    std::vector<std::pair<double, const ChartLine*>> values;
    for (const ChartLine& line : linesAround(at)) {
        if (const ChartPoint point = pointAt(line, at); point.value) {
            values.emplace_back(*point.value, &line);
            shown = point.at;
        }
    }
    // The emptiest matters most, or else the largest.
    std::ranges::stable_sort(values, {}, [&](const auto& entry) {
        return measure_ == Measure::Share ? entry.first : -entry.first;
    });
    Readout readout{QLocale().toString(content_.clock(shown), tr("d MMM, HH:mm:ss"))};
    for (const auto& [value, line] : values) {
        readout.entries.push_back({content_.colors.of(*line), valueText(value), Format::line(*line)});
    }
    const auto distance = [&](const ChartMark& mark) {
        return std::abs(place(mark.at, 0).x() - place(at, 0).x());
    };
    if (const auto mark = std::ranges::min_element(content_.marks, {}, distance);
        mark != content_.marks.end() && distance(*mark) <= shortestDrag) {
        readout.heading +=
            " · " + (mark->block.empty() ? tr("policy v%1").arg(mark->version) : text(mark->block));
    }
    return readout;
}

void TimeChart::paintEvent(QPaintEvent* /*event*/) {
    if (std::exchange(stale_, false) || picture_.size() != size() * devicePixelRatio()) {
        render();
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    if (crosshair_ && *crosshair_ >= content_.from && *crosshair_ <= content_.to && hasPoints_) {
        if (dragStart_) {
            QColor shade = theme().accent;
            shade.setAlphaF(0.15F);
            painter.fillRect(
                QRectF(QPointF(*dragStart_, plotArea().top()), place(*crosshair_, 0)).normalized(), shade);
        }
        painter.setPen(QPen(theme().dim, 1, Qt::DotLine));
        painter.drawLine(place(*crosshair_, 0), place(*crosshair_, top_));
        painter.setFont(labelFont());
        readoutAt(*crosshair_).paint(painter, place(*crosshair_, 0).x(), rect());
    }
}

Instant TimeChart::timeAt(double x) const {
    const double share = std::clamp((x - plotArea().left()) / plotArea().width(), 0.0, 1.0);
    return content_.from + fromSeconds(share * toSeconds(content_.to - content_.from));
}

void TimeChart::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    Q_EMIT pointedAt(dragStart_ || x >= plotArea().left() ? std::optional(timeAt(x)) : std::nullopt);
}

void TimeChart::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && hasPoints_) {
        dragStart_ = event->position().x();
    }
}

void TimeChart::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<double> start = std::exchange(dragStart_, std::nullopt);
    const double x = event->position().x();
    if (start && std::abs(x - *start) >= shortestDrag) {
        Q_EMIT dragged(timeAt(std::min(x, *start)), timeAt(std::max(x, *start)));
    } else if (start && x >= plotArea().left()) {
        pick(timeAt(x));
    }
    update();
}

// A point of a rate counts the minute before it, or more over a long range.
void TimeChart::pick(Instant at) {
    const Duration reach = (content_.to - content_.from) / 100;
    const auto highest = std::ranges::max_element(content_.lines, {}, [&](const ChartLine& line) {
        return measure_ == Measure::Share ? -pointAt(line, at).value.value_or(1)
                                          : pointAt(line, at).value.value_or(0);
    });
    Q_EMIT clicked(at - std::max<Duration>(reach, 1min), at + reach,
                   highest == content_.lines.end() ? std::nullopt : std::optional(*highest));
}

void TimeChart::keyPressEvent(QKeyEvent* event) {
    const Duration span = content_.to - content_.from;
    const Instant at = std::clamp(crosshair_.value_or(content_.to), content_.from, content_.to);
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
        Q_EMIT pointedAt(
            std::clamp(at + span / (event->key() == Qt::Key_Left ? -60 : 60), content_.from, content_.to));
        break;
    case Qt::Key_Plus:
        Q_EMIT dragged(std::max(at - span / 4, content_.from), std::min(at + span / 4, content_.to));
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        pick(at);
        break;
    default:
        QWidget::keyPressEvent(event);
    }
}

void TimeChart::focusOutEvent(QFocusEvent* /*event*/) {
    Q_EMIT pointedAt(std::nullopt);
}

void TimeChart::leaveEvent(QEvent* /*event*/) {
    Q_EMIT pointedAt(std::nullopt);
}

void TimeChart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) {
        stale_ = isPlotStale_ = true; // For the new theme's colours.
        update();
    }
}

} // namespace headgate::ui
