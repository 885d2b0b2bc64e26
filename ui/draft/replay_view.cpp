#include "ui/draft/replay_view.h"

#include "ui/draft/refusal_bars.h"
#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

constexpr std::array<Duration, 4> spans{10min, 1h, 24h, 7 * 24h};
constexpr std::size_t mostListed = 4;

using Facts = std::vector<FactList::Fact>;

/// It is marked if it has grown.
template <typename Value, typename Formatter>
FactList::Fact moved(const QString& name, const Value& before, const Value& after, Formatter format) {
    const QString figure = before == after ? format(after) : format(before) + " → " + format(after);
    return {name, figure, after > before ? Tone::Near : Tone::Plain};
}

QString countText(std::int64_t count) {
    return Format::count(count);
}

void showMoved(FactList* list, const std::vector<ReplayReport::Count>& counts, bool marksGrowth) {
    Facts facts;
    for (const auto& [name, calls] : counts) {
        if (calls.before != calls.after && facts.size() < mostListed) {
            facts.push_back(moved(text(name), calls.before, calls.after, countText));
            facts.back().tone = marksGrowth ? facts.back().tone : Tone::Plain;
        }
    }
    list->setFacts(facts);
    list->setVisible(!facts.empty());
}

} // namespace

ReplayView::ReplayView(PolicyDraft& draft) : draft_(draft), bars_(new RefusalBars) {
    QVBoxLayout* details = column(report_, 0, 14);
    details->addWidget(totals_);
    details->addWidget(bars_);
    for (QWidget* part :
         std::initializer_list<QWidget*>{barsNote_, hitHardest_, causes_, models_, assumptions_}) {
        details->addWidget(part);
    }
    QVBoxLayout* layout = column(this, 0, 10);
    layout->addWidget(frame("rule"));
    layout->addLayout(row({new Line("heading", tr("Replay")), nullptr, toggle_, span_}));
    layout->addWidget(status_);
    layout->addWidget(progress_);
    layout->addWidget(report_);
    span_->setFixedWidth(124);

    connect(span_, &QComboBox::activated, this,
            [this](int index) { draft_.replayOver(spans.at(static_cast<std::size_t>(index))); });
    connect(toggle_, &QPushButton::clicked, this, [this] {
        if (draft_.review().stage == Review::Stage::Done) {
            draft_.replayOver(draft_.replaySpan());
        } else {
            draft_.stopReplay();
        }
    });
}

void ReplayView::refresh() {
    const Review& review = draft_.review();
    const bool isDone = review.stage == Review::Stage::Done;
    const bool hasCalls = review.replay && review.replay->calls > 0;
    span_->setCurrentIndex(static_cast<int>(std::ranges::find(spans, draft_.replaySpan()) - spans.begin()));
    setCaption(toggle_, isDone ? tr("Again") : tr("Stop"));
    toggle_->setEnabled(review.stage != Review::Stage::Checking);
    progress_->setVisible(!isDone);
    progress_->setLevel({review.progress});
    report_->setVisible(hasCalls);
    setTone(status_, review.replayFailure.empty() ? Tone::Plain : Tone::Over);
    if (hasCalls) {
        showReport(*review.replay);
    } else if (review.replay) {
        status_->setText(tr("The journal has no calls of that time to replay."));
    } else if (!review.replayFailure.empty()) {
        status_->setText(tr("The calls could not be replayed. %1").arg(text(review.replayFailure)));
    } else {
        status_->setText(isDone ? tr("The replay was stopped.")
                                : tr("Playing recent calls under both policies…"));
    }
}

void ReplayView::showReport(const ReplayReport& report) {
    const auto& [before, after] = report.totals;
    const auto share = [&](std::int64_t calls) {
        return Format::percent(static_cast<double>(calls) / static_cast<double>(report.calls), 1);
    };
    status_->setText(tr("%1 calls of the last %2, now and with this change:")
                         .arg(QLocale().toString(static_cast<qint64>(report.calls)),
                              Format::duration(report.to - report.from)));
    Facts totals{moved(tr("Refused"), before.refused, after.refused, share),
                 moved(tr("Users refused"), before.usersRefused, after.usersRefused, countText),
                 moved(tr("Had to wait"), before.waited, after.waited, share)};
    if (before.waited + after.waited > 0) {
        totals.push_back(moved(tr("Median wait"), before.medianWait, after.medianWait, Format::duration));
    }
    totals.push_back(moved(tr("Spend"), before.spent, after.spent, Format::money));
    totals_->setFacts(totals);
    bars_->setCounts(before.refusalsOverTime, after.refusalsOverTime);
    bars_->setVisible(before.refused + after.refused > 0);
    barsNote_->setVisible(before.refused + after.refused > 0);

    Facts hardest;
    for (const auto& [user, calls] :
         std::span(report.refusalsByUser).first(std::min(report.refusalsByUser.size(), mostListed))) {
        hardest.push_back({text(user), tr("+%1 refused").arg(Format::count(calls.after - calls.before))});
    }
    hitHardest_->setFacts(hardest);
    hitHardest_->setVisible(!hardest.empty());
    showMoved(causes_, report.refusalsByCause, true);
    showMoved(models_, report.callsByModel, false);
    assumptions_->setText(text(joined(report.assumptions, " ")));
}

} // namespace headgate::ui
