#include "ui/charts/plot.h"

#include "ui/widgets/format.h"

#include <QAreaSeries>
#include <QChart>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QValueAxis>

#include <ranges>

namespace headgate::ui {
namespace {

constexpr double lineWidth = 1.5;
// Room for the width of a line that runs along the top or the bottom.
constexpr double bleed = 2;

/// Time is plotted from 0 to 1, since each change of an axis's range rebuilds every line.
double across(Instant at, Instant from, Instant to) {
    return toSeconds(at - from) / toSeconds(to - from);
}

} // namespace

Plot::Plot(bool stacked)
    : stacked_(stacked), chart_(new QChart), across_(new QValueAxis), up_(new QValueAxis) {
    scene_.setItemIndexMethod(QGraphicsScene::NoIndex);
    scene_.addItem(chart_);
    chart_->legend()->hide();
    chart_->setBackgroundVisible(false);
    chart_->setMargins({});
    chart_->layout()->setContentsMargins(0, 0, 0, 0);
    chart_->addAxis(across_, Qt::AlignBottom);
    chart_->addAxis(up_, Qt::AlignLeft);
    across_->setRange(0, 1);
    across_->hide();
    up_->hide();
}

void Plot::adopt(QAbstractSeries* series) {
    chart_->addSeries(series);
    series->attachAxis(across_);
    series->attachAxis(up_);
}

double Plot::highest(const ChartLines& lines) const {
    double highest = 0;
    for (const ChartLine& line : lines) {
        double own = 0;
        for (const ChartPoint& point : line.points) {
            own = std::max(own, point.value.value_or(0));
        }
        highest = stacked_ ? highest + own : std::max(highest, own);
    }
    return highest;
}

void Plot::setLines(const ChartLines& lines, const SeriesColors& colors, Instant from, Instant to) {
    if (stacked_) {
        setStackedLines(lines, colors, from, to);
    } else {
        setPlainLines(lines, colors, from, to);
    }
}

void Plot::setPlainLines(const ChartLines& lines, const SeriesColors& colors, Instant from, Instant to) {
    qsizetype used = 0;
    for (const ChartLine& line : lines) {
        const QPen pen(colors.of(line), lineWidth,
                       line.kind == ChartLine::Kind::Everyone ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap,
                       Qt::BevelJoin);
        QList<QPointF> run;
        const auto endRun = [&] {
            if (run.isEmpty()) {
                return;
            }
            if (used == runs_.size()) {
                adopt(runs_.emplace_back(new QLineSeries));
            }
            QLineSeries* series = runs_[used++];
            series->setName(Format::line(line));
            series->setPen(pen);
            series->replace(std::exchange(run, {}));
        };
        for (const ChartPoint& point : line.points) {
            if (point.value) {
                run.append({across(point.at, from, to), *point.value});
            } else {
                endRun();
            }
        }
        endRun();
    }
    while (runs_.size() > used) {
        chart_->removeSeries(runs_.last());
        delete runs_.takeLast();
    }
}

// Each area reaches down to zero, and the lower ones are drawn over the higher.
void Plot::setStackedLines(const ChartLines& lines, const SeriesColors& colors, Instant from, Instant to) {
    while (areas_.size() > std::ssize(lines)) {
        chart_->removeSeries(areas_.last());
        delete areas_.takeLast();
    }
    while (areas_.size() < std::ssize(lines)) {
        QAreaSeries* area = areas_.emplace_back(new QAreaSeries);
        area->setUpperSeries(new QLineSeries(area));
        adopt(area);
    }
    QList<QPointF> edge;
    for (auto area = areas_.rbegin(); const ChartLine& line : lines) {
        edge.resize(std::ssize(line.points));
        for (auto place = edge.begin(); const ChartPoint& point : line.points) {
            *place = {across(point.at, from, to), place->y() + point.value.value_or(0)};
            ++place;
        }
        (*area)->setName(Format::line(line));
        (*area)->setPen(Qt::NoPen);
        (*area)->setBrush(colors.of(line));
        (*area++)->upperSeries()->replace(edge);
    }
}

void Plot::paint(QPainter& painter, const QRectF& area, double top) {
    const QRectF target = area.adjusted(0, -bleed, 0, bleed);
    const QRectF own({}, target.size());
    if (chart_->size() != own.size()) {
        chart_->resize(own.size());
        chart_->setPlotArea(own);
        chart_->layout()->activate();
    }
    const double margin = top * bleed / area.height();
    up_->setRange(-margin, top + margin);
    scene_.render(&painter, target, own);
}

QMap<QString, double> Plot::latest() const {
    QMap<QString, double> values;
    for (const QLineSeries* run : runs_) {
        values[run->name()] = run->at(run->count() - 1).y();
    }
    double below = 0;
    for (QAreaSeries* area : std::views::reverse(areas_)) {
        const QLineSeries* edge = area->upperSeries();
        const double height = edge->count() > 0 ? edge->at(edge->count() - 1).y() : below;
        values[area->name()] = height - below;
        below = height;
    }
    return values;
}

} // namespace headgate::ui
