#include "ui/test_client/batch_progress_card.h"

#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

constexpr std::size_t mostPoints = 300;

/// The axis grows in steps at first, so that its labels hold still and have room.
Duration spanFor(Duration elapsed) {
    for (const Duration span : {10s, 20s, 60s, 120s}) {
        if (elapsed <= span) {
            return span;
        }
    }
    return elapsed;
}

} // namespace

BatchProgressCard::BatchProgressCard() {
    setProperty("role", "card");
    setFixedWidth(320);
    chart_->setAccessibleName(tr("Calls sent and throttled"));
    auto* scroller = new QScrollArea; // The form above may need the room.
    column(this, 16, 0)->addWidget(scroller);
    QVBoxLayout* layout = scrollingColumn(scroller, 6);
    layout->addWidget(facts_);
    layout->addSpacing(4);
    layout->addWidget(legend_);
    layout->addWidget(chart_, 1);
    connect(legend_, &Legend::isolationChanged, this, &BatchProgressCard::draw);
    connect(chart_, &TimeChart::pointedAt, chart_, &TimeChart::setCrosshair);
    showResults(BatchResults());
    draw();
}

void BatchProgressCard::showResults(const BatchResults& results) {
    std::vector<FactList::Fact> facts;
    if (const std::int64_t rows = std::ssize(results); rows > 0) {
        const std::int64_t answered = results.count(RowStatus::Answered);
        const Level level{.fill = static_cast<double>(answered) / static_cast<double>(rows),
                          .tone = answered == rows ? Tone::Good : Tone::Plain};
        facts.push_back({tr("Answered"), tr("%L1 of %L2").arg(answered).arg(rows), Tone::Plain, level});
        facts.push_back({tr("Spent"), Format::exactMoney(results.cost())});
    }
    if (const std::int64_t failed = results.count(RowStatus::Failed); failed > 0) {
        facts.push_back({tr("Failed, at no cost"), QLocale().toString(failed), Tone::Over});
    }
    if (const std::int64_t unanswered = results.count(RowStatus::Unanswered); unanswered > 0) {
        facts.push_back({tr("Unanswered, and perhaps billed"), QLocale().toString(unanswered), Tone::Near});
    }
    facts_->setFacts(facts);
}

void BatchProgressCard::begin() {
    step_ = {};
    charts_.from = charts_.to = systemNow();
    // Everyone's kind of line is dashed, so that colour is not all that tells the two apart.
    charts_.requests = {{ChartLine::Kind::Figure, tr("sent").toStdString(), {}, {{charts_.from, 0}}},
                        {ChartLine::Kind::Everyone, tr("throttled").toStdString(), {}, {{charts_.from, 0}}}};
}

void BatchProgressCard::forgetRun() {
    charts_.requests.clear();
    draw();
}

void BatchProgressCard::record(const BatchProgress& progress) {
    charts_.to = charts_.from + progress.elapsed;
    const std::array counts{progress.sent, progress.throttled};
    for (const auto* count = counts.begin(); ChartLine& line : charts_.requests) {
        std::vector<ChartPoint>& points = line.points;
        if (points.size() > 1 && points.back().at - points[points.size() - 2].at < step_) {
            points.pop_back();
        }
        points.push_back({charts_.to, static_cast<double>(*count++)});
        if (points.size() > mostPoints) { // The counts add up, so every other one tells as much.
            for (std::size_t kept = 0; kept <= mostPoints / 2; ++kept) {
                points[kept] = points[2 * kept];
            }
            points.resize(mostPoints / 2 + 1);
            step_ = 2 * progress.elapsed / mostPoints;
        }
    }
    draw();
}

void BatchProgressCard::draw() {
    legend_->setCharts(charts_);
    chart_->setContent(
        {.from = charts_.from,
         .to = charts_.from + spanFor(charts_.to - charts_.from),
         .lines = legend_->filter(charts_.requests),
         .clock = [](Instant at) { return wallClock(at, Status()); },
         .emptyText =
             tr("A run's calls are charted here: those sent, and those of them that a limit throttled.")});
}

} // namespace headgate::ui
