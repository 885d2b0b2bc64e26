#include "ui/overview/overview_page.h"

#include "ui/widgets/format.h"

#include <QAction>
#include <QGridLayout>

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::array<Duration, 7> ranges{5min, 15min, 1h, 6h, 24h, 7 * 24h, 30 * 24h};
constexpr double notableShare = 0.4;

} // namespace

OverviewPage::OverviewPage(Session& session)
    : Page(session, "overview", tr("Overview")), pause_(new QAction(tr("Pause the Overview"), this)) {
    addTools();
    content()->setSpacing(0);
    auto* top = new QVBoxLayout;
    top->setSpacing(12);
    top->addWidget(alert_);
    top->addWidget(tiles_);
    content()->addLayout(top);
    content()->addSpacing(6);
    content()->addWidget(legend_);
    content()->addSpacing(5);
    addCharts();
    content()->addSpacing(12);
    content()->addWidget(closest_);

    connect(legend_, &Legend::isolationChanged, this, &OverviewPage::showCharts);
    connect(closest_, &ClosestLimits::editRequested, this, &Page::limitsRequested);
    connect(&session, &Session::opened, this, [this] { pause_->setChecked(false); });
}

void OverviewPage::addTools() {
    range_->addItems({tr("Last 5 min"), tr("Last 15 min"), tr("Last hour"), tr("Last 6 hours"),
                      tr("Last 24 hours"), tr("Last 7 days"), tr("Last 30 days")});
    range_->setCurrentIndex(1);
    range_->setFixedWidth(132);
    pause_->setCheckable(true);
    pause_->setShortcut(tr("Ctrl+P"));
    addAction(pause_);
    QPushButton* pause = button(tr("Pause"));
    pause->setCheckable(true);
    pause->setFixedWidth(84);
    for (QWidget* tool : std::initializer_list<QWidget*>{grouping_, range_, pause}) {
        tools()->addWidget(tool);
    }

    const auto lookAgain = [this] {
        pause_->setChecked(false);
        Q_EMIT viewChanged();
    };
    connect(grouping_, &Segments::chosen, this, lookAgain);
    connect(range_, &QComboBox::currentIndexChanged, this, lookAgain);
    connect(pause, &QPushButton::clicked, pause_, &QAction::setChecked);
    connect(pause_, &QAction::toggled, pause, [pause](bool paused) {
        pause->setChecked(paused);
        pause->setText(paused ? tr("Resume") : tr("Pause"));
    });
}

void OverviewPage::addCharts() {
    auto* grid = new QGridLayout;
    grid->setSpacing(12);
    const std::array<TimeChart*, 4> charts{fill_, requests_, tokens_, spend_};
    for (int index = 0; TimeChart * chart : charts) {
        QFrame* card = frame("card");
        QVBoxLayout* layout = column(card, 0, 4);
        layout->setContentsMargins(15, 11, 15, 7);
        QHBoxLayout* heading = row({new Line("heading", chart->accessibleName()), nullptr});
        if (chart == fill_) {
            heading->addWidget(tightest_);
        }
        layout->addLayout(heading);
        layout->addWidget(chart, 1);
        grid->addWidget(card, index / 2, index % 2);
        grid->setColumnStretch(index++ % 2, 1);
        for (TimeChart* other : charts) {
            connect(chart, &TimeChart::pointedAt, other, &TimeChart::setCrosshair);
        }
    }
    content()->addLayout(grid, 1);
}

void OverviewPage::describe(View& view) const {
    view.range = ranges.at(static_cast<std::size_t>(range_->currentIndex()));
    view.grouping = static_cast<Grouping>(grouping_->current());
}

void OverviewPage::present(const Snapshot& snapshot) {
    // A snapshot that was read for another page has no charts.
    if (pause_->isChecked() || !snapshot.hasCharts) {
        return;
    }
    shown_ = session().snapshot();
    grouping_->setVisible(snapshot.rules != nullptr);
    showAlert(snapshot);
    tiles_->present(snapshot);
    legend_->setCharts(snapshot.charts);
    showCharts();
    closest_->present(snapshot);
}

void OverviewPage::showAlert(const Snapshot& snapshot) {
    const Headline& headline = snapshot.headline;
    const std::optional<BucketStatus>& budget = headline.dailyBudget;
    const bool isSpent =
        budget && (budget->isRefusing || budget->reading.used.count >= budget->reading.capacity.count);
    const bool isLive = snapshot.state == Snapshot::State::Live;
    if (isLive && (isSpent || (budget && budget->runsOutAt))) {
        QString message =
            isSpent ? tr("The daily budget is refusing paid calls.")
                    : tr("At this pace the daily budget %1.").arg(Format::outlook(*budget, snapshot));
        Owner owner;
        if (headline.topSpenderShare >= notableShare) {
            owner.subject = {Subject::Kind::User, headline.topSpender};
            message += tr(" %1 has spent %2 of the last 10 minutes' total.")
                           .arg(text(headline.topSpender), Format::percent(headline.topSpenderShare));
        }
        alert_->say(isSpent ? Tone::Over : Tone::Near, message,
                    owner == Owner() ? tr("Open the budget")
                                     : tr("Open %1").arg(fontMetrics().elidedText(text(headline.topSpender),
                                                                                  Qt::ElideRight, 200)),
                    [this, owner] { Q_EMIT limitsRequested(owner); });
    } else if (isLive && snapshot.gateways == 0) {
        alert_->say(Tone::Plain, tr("No gateway is running. Start one with “headgatectl serve”, or send a "
                                    "call from the test client."));
    } else {
        alert_->hide();
    }
}

void OverviewPage::showCharts() {
    const Charts& charts = shown_->charts;
    const bool isWatching = shown_->rules == nullptr;
    const auto clock = [snapshot = shown_](Instant at) { return wallClock(at, *snapshot); };
    const QString nothingYet = legend_->isIsolating() ? tr("Nothing here for the line that is isolated.")
                                                      : tr("No calls yet today.");
    const auto contentOf = [&](const ChartLines& lines, const QString& emptyText) {
        return TimeChart::Content{charts.from, charts.to, legend_->filter(lines), clock, emptyText};
    };
    const ChartLines fill = legend_->filter(charts.fill);
    fill_->setContent(contentOf(fill, isWatching ? tr("No rule gives these keys' capacity.")
                                                 : tr("No limit applies. Add one under Limits & budgets.")));
    requests_->setContent(
        contentOf(charts.requests, isWatching ? tr("Estimating from how the keys move…") : nothingYet));
    tokens_->setContent(
        contentOf(charts.tokens, isWatching ? tr("These keys do not count tokens.") : nothingYet));

    TimeChart::Content spend{charts.dayStart, charts.dayEnd, legend_->filter(charts.spend), clock,
                             isWatching ? tr("These keys hold no spend.") : nothingYet};
    if (!legend_->isIsolating()) {
        const std::optional<BucketStatus>& budget = shown_->headline.dailyBudget;
        spend.budget = budget ? std::optional(budget->reading.capacity.money()) : std::nullopt;
        spend.forecast = charts.forecast;
    }
    spend_->setContent(std::move(spend));

    const auto emptiest = std::ranges::min_element(fill, {}, [](const ChartLine& line) {
        return line.points.empty() ? 1 : line.points.back().value.value_or(1);
    });
    tightest_->setText(emptiest == fill.end() || emptiest->note.empty()
                           ? QString()
                           : tr("lowest: %1, %2").arg(Format::line(*emptiest), text(emptiest->note)));
}

} // namespace headgate::ui
