#include "ui/spend/bar_chart.h"

#include "ui/widgets/format.h"

#include <QKeyEvent>
#include <QPainter>
#include <QPainterPath>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace headgate::ui {
namespace {

constexpr int axisGap = 8;
constexpr int labelHeight = 22;
constexpr double widestBar = 44;
constexpr float faintness = 0.24F;

/// 1, 2 or 5 times a power of ten.
double roundStepAbove(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double multiple : {1, 2, 5}) {
        if (multiple * power >= least) {
            return multiple * power;
        }
    }
    return 10 * power;
}

} // namespace

BarChart::BarChart(const QString& name) {
    setAccessibleName(name);
    setMouseTracking(true);
    setFocusPolicy(Qt::TabFocus);
    setMinimumHeight(120);
    QFont small = font();
    small.setPixelSize(11);
    setFont(small);
}

void BarChart::setBars(std::vector<Bar> bars, const QString& ifEmpty) {
    if (bars.size() != bars_.size()) {
        cursor_ = anchor_ = -1;
    }
    bars_ = std::move(bars);
    ifEmpty_ = ifEmpty;
    double highest = 0;
    for (const Bar& bar : bars_) {
        double sum = 0;
        for (const Part& part : bar.parts) {
            sum += part.spent + part.toCome;
        }
        highest = std::max({highest, sum, bar.earlier.value_or(0)});
    }
    step_ = highest > 0 ? roundStepAbove(highest / 5) : 0;
    steps_ = highest > 0 ? static_cast<int>(std::ceil(highest / step_)) : 1;
    update();
}

QRectF BarChart::plot() const {
    int widest = 0;
    for (int line = 0; line <= steps_; ++line) {
        widest = std::max(widest, fontMetrics().horizontalAdvance(Format::roundDollars(line * step_)));
    }
    return QRectF(rect()).adjusted(widest + axisGap, axisGap, 0, -labelHeight);
}

QRectF BarChart::columnOf(int bar) const {
    const QRectF area = plot();
    const double pitch = area.width() / static_cast<double>(std::max<std::size_t>(bars_.size(), 1));
    return {area.left() + bar * pitch, area.top(), pitch, area.height()};
}

double BarChart::heightAt(double dollars) const {
    const double bottom = height() - labelHeight;
    return std::round(bottom - (bottom - axisGap) * dollars / (step_ * steps_));
}

int BarChart::barAt(double x) const {
    const QRectF first = columnOf(0);
    return std::min(std::max(static_cast<int>((x - first.left()) / first.width()), 0),
                    static_cast<int>(bars_.size()) - 1);
}

int BarChart::lastBegun() const {
    return static_cast<int>(std::ranges::count(bars_, false, &Bar::isAhead)) - 1;
}

std::optional<std::pair<int, int>> BarChart::marked() const {
    if (cursor_ < 0) {
        return std::nullopt;
    }
    const int other = anchor_ < 0 ? cursor_ : anchor_;
    return std::pair(std::min(cursor_, other), std::max(cursor_, other));
}

void BarChart::paintAxes(QPainter& painter) const {
    const QRectF area = plot();
    for (int line = 0; line <= steps_; ++line) {
        const double y = heightAt(line * step_);
        painter.setPen(theme().line);
        painter.drawLine(QLineF(area.left(), y, area.right(), y));
        painter.setPen(theme().dim);
        painter.drawText(QRectF(0, y - axisGap, area.left() - axisGap, 2 * axisGap),
                         Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                         Format::roundDollars(line * step_));
    }
    const bool allFit = std::ranges::all_of(bars_, [&, pitch = columnOf(0).width()](const Bar& bar) {
        return fontMetrics().horizontalAdvance(bar.label) + axisGap <= pitch;
    });
    double taken = 0;
    for (int index = 0; const Bar& bar : bars_) {
        const double middle = columnOf(index++).center().x();
        const int needed = fontMetrics().horizontalAdvance(bar.label);
        const double left = std::min(middle - needed / 2.0, static_cast<double>(width() - needed));
        if ((allFit || bar.isMarked) && left >= taken) {
            painter.drawText(QPointF(left, height() - 4), bar.label);
            taken = left + needed + axisGap;
        }
    }
}

void BarChart::paintBar(QPainter& painter, int index) const {
    const QRectF column = columnOf(index);
    const double thickness = std::round(std::clamp(column.width() * 0.68, 1.0, widestBar));
    const double left = std::round(column.center().x() - thickness / 2);
    double sum = 0;
    for (const auto amount : {&Part::spent, &Part::toCome}) {
        for (const Part& part : bars_[static_cast<std::size_t>(index)].parts) {
            const double bottom = heightAt(sum);
            sum += part.*amount;
            painter.fillRect(QRectF(left, heightAt(sum), thickness, bottom - heightAt(sum)),
                             amount == &Part::spent ? part.color : theme().wash(part.color, faintness));
        }
    }
}

void BarChart::paintEarlier(QPainter& painter) const {
    QPainterPath line;
    bool isJoined = false;
    for (int index = 0; const Bar& bar : bars_) {
        const QRectF column = columnOf(index++);
        const double y = heightAt(bar.earlier.value_or(0));
        if (bar.earlier && bars_.size() == 1) {
            line.moveTo(column.left(), y);
            line.lineTo(column.right(), y);
        } else if (bar.earlier && isJoined) {
            line.lineTo(column.center().x(), y);
        } else {
            line.moveTo(column.center().x(), y);
        }
        isJoined = bar.earlier.has_value();
    }
    QColor ink = theme().text;
    ink.setAlphaF(0.65F);
    QPen dashed(ink, 1.2);
    dashed.setDashPattern({3, 3});
    painter.setRenderHint(QPainter::Antialiasing);
    painter.strokePath(line, dashed);
}

void BarChart::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (step_ == 0) {
        painter.setPen(theme().dim);
        painter.setFont(parentWidget()->font());
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, ifEmpty_);
        return;
    }
    if (const auto ends = marked()) {
        painter.fillRect(columnOf(ends->first).united(columnOf(ends->second)),
                         theme().wash(theme().accent, anchor_ < 0 ? 0.1F : 0.2F));
    }
    paintAxes(painter);
    for (int index = 0; std::cmp_less(index, bars_.size()); ++index) {
        paintBar(painter, index);
    }
    paintEarlier(painter);
}

void BarChart::mark(int cursor, int anchor) {
    const bool hasMoved = cursor != cursor_;
    cursor_ = cursor;
    anchor_ = anchor;
    update();
    if (cursor < 0) {
        QToolTip::hideText();
    } else if (hasMoved && step_ > 0) {
        const Bar& bar = bars_[static_cast<std::size_t>(cursor)];
        setAccessibleDescription(bar.tip);
        setCursor(bar.isAhead ? Qt::ArrowCursor : Qt::PointingHandCursor);
        QToolTip::showText(mapToGlobal(columnOf(cursor).topRight().toPoint()), Format::toolTip(bar.tip),
                           this);
    }
}

void BarChart::choose() {
    const std::optional<std::pair<int, int>> ends = marked();
    mark(-1, -1);
    if (ends && ends->first <= lastBegun()) {
        Q_EMIT chosen(ends->first, ends->second);
    }
}

void BarChart::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        mark(barAt(event->position().x()), barAt(event->position().x()));
    }
}

void BarChart::mouseMoveEvent(QMouseEvent* event) {
    mark(barAt(event->position().x()), anchor_);
}

void BarChart::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && anchor_ >= 0) {
        cursor_ = barAt(event->position().x());
        choose();
    }
}

void BarChart::leaveEvent(QEvent* /*event*/) {
    if (anchor_ < 0) {
        mark(-1, -1);
    }
}

void BarChart::focusOutEvent(QFocusEvent* /*event*/) {
    mark(-1, -1);
}

void BarChart::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if ((key == Qt::Key_Left || key == Qt::Key_Right) && !bars_.empty()) {
        const int next =
            std::clamp(cursor_ + (key == Qt::Key_Left ? -1 : 1), 0, static_cast<int>(bars_.size()) - 1);
        const int from = anchor_ < 0 ? cursor_ : anchor_;
        mark(cursor_ < 0 ? lastBegun() : next, event->modifiers().testFlag(Qt::ShiftModifier) ? from : -1);
    } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        choose();
    } else if (key == Qt::Key_Escape) {
        mark(-1, -1);
    } else {
        QWidget::keyPressEvent(event);
    }
}

void BarChart::contextMenuEvent(QContextMenuEvent* event) {
    const int bar = event->reason() == QContextMenuEvent::Mouse ? barAt(event->pos().x()) : cursor_;
    if (bar >= 0 && bar <= lastBegun()) {
        Q_EMIT menuRequested(bar, event->globalPos());
    }
}

} // namespace headgate::ui
