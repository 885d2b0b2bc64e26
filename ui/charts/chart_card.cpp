#include "ui/charts/chart_card.h"

#include "ui/widgets/file_picker.h"
#include "ui/widgets/format.h"

#include <QMenu>
#include <QSettings>

#include "ui/widgets/confirmation.h"
#include <algorithm>

namespace headgate::ui {
namespace {

using Measure = TimeChart::Measure;

struct Plotted {
    ChartLines Charts::* lines;
    Measure measure;
};

constexpr std::array<Plotted, 11> plotted{{{&Charts::fill, Measure::Share},
                                           {&Charts::requests, Measure::Count},
                                           {&Charts::tokens, Measure::Count},
                                           {&Charts::spend, Measure::StackedDollars},
                                           {&Charts::refusals, Measure::Count},
                                           {&Charts::latency, Measure::Seconds},
                                           {&Charts::callCost, Measure::Dollars},
                                           {&Charts::queue, Measure::Count},
                                           {&Charts::queueWait, Measure::Seconds},
                                           {&Charts::allowed, Measure::Count},
                                           {&Charts::spendRate, Measure::Dollars}}};

double lastValue(const ChartLine& line, double otherwise) {
    return line.points.empty() ? otherwise : line.points.back().value.value_or(otherwise);
}

} // namespace

QStringList ChartCard::titles() {
    return {tr("Bucket fill"),
            tr("Requests per minute"),
            tr("Tokens per minute"),
            tr("Spend today"),
            tr("Refusals per minute, by limit"),
            tr("Latency"),
            tr("Cost per call"),
            tr("Calls waiting"),
            tr("Longest wait"),
            tr("Requests allowed per minute"),
            tr("Spend per minute")};
}

ChartCard::ChartCard(TimeFocus& focus, Topic topic, const char* role) : topic_(topic) {
    setProperty("role", role);
    chart_->setOnWell(QByteArray(role) == "well");
    title_->setEnabled(false);
    note_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QVBoxLayout* layout = column(this, 0, 4);
    layout->setContentsMargins(15, 9, 15, 7);
    QHBoxLayout* heading = row({title_, note_, spendView_});
    heading->setStretch(1, 1);
    layout->addLayout(heading);
    layout->addWidget(chart_, 1);
    setTopic(topic);

    auto* save = new QAction(tr("Save this chart as a picture…"), this);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(save);
    connect(save, &QAction::triggered, this, [this] {
        pickFile(this, tr("Save the chart"), QFileDialog::AcceptSave, {tr("PNG (*.png)")},
                 [this, picture = grab()](const QString& path) {
                     Q_EMIT exported(confirmSaved(this, path, savePicture(path, picture)));
                 });
    });
    connect(spendView_, &Segments::chosen, this,
            [this](int index) { chooseTopic(index == 0 ? Topic::Spend : Topic::SpendRate); });
    connect(chart_, &TimeChart::pointedAt, &focus, &TimeFocus::pointedAt);
    connect(&focus, &TimeFocus::pointedAt, chart_, &TimeChart::setCrosshair);
    connect(chart_, &TimeChart::dragged, &focus, [&focus](Instant from, Instant to) {
        focus.setRange({TimeRange::Kind::Fixed, std::max<Duration>(to - from, 10s), to});
    });
    connect(chart_, &TimeChart::clicked, this, &ChartCard::openCalls);
}

void ChartCard::offerTopics(const QString& setting) {
    auto* menu = new QMenu(this);
    for (int index = 0; const QString& title : titles()) {
        menu->addAction(title, this, [this, chosen = index++] { chooseTopic(static_cast<Topic>(chosen)); });
    }
    setting_ = setting;
    title_->setMenu(menu);
    title_->setEnabled(true);
    title_->setToolTip(tr("Chart something else here"));
    const std::size_t saved = QSettings().value(setting, static_cast<int>(topic_)).toUInt();
    setTopic(saved < plotted.size() ? static_cast<Topic>(saved) : topic_);
}

void ChartCard::chooseTopic(Topic topic) {
    QSettings().setValue(setting_, static_cast<int>(topic));
    setTopic(topic);
    Q_EMIT topicChanged();
}

void ChartCard::setTopic(Topic topic) {
    topic_ = topic;
    spendView_->setVisible(!setting_.isEmpty() && (topic == Topic::Spend || topic == Topic::SpendRate));
    spendView_->setCurrent(topic == Topic::SpendRate ? 1 : 0);
    const QString title = titles().at(static_cast<int>(topic));
    setCaption(title_, title);
    chart_->setAccessibleName(title);
    chart_->setMeasure(plotted.at(static_cast<std::size_t>(topic)).measure);
}

QString ChartCard::whyNoFill() const {
    if (charts_->subject != Subject()) {
        return tr("%1 has no limit of its own in this time.").arg(Format::subject(charts_->subject));
    }
    const Policy& policy = *status_->rules->policy;
    const auto isLimited = [](const auto& entry) { return !entry.second.limits.empty(); };
    const bool hasLimits = !policy.limits.empty() || std::ranges::any_of(policy.models, isLimited) ||
                           std::ranges::any_of(policy.plans, isLimited) ||
                           std::ranges::any_of(policy.teams, isLimited) ||
                           std::ranges::any_of(policy.users, isLimited);
    return hasLimits ? tr("None of these has a limit of its own. Buckets lists every limit.")
                     : tr("No limit applies. Add one under Limits & budgets.");
}

QString ChartCard::emptyText(bool isIsolating) const {
    if (isWatching()) {
        const QStringList reasons{tr("Give these keys' capacity under Buckets → Watch rules."),
                                  tr("Estimating from how the keys move…"),
                                  tr("These keys do not count tokens."), tr("These keys hold no spend.")};
        return reasons.value(static_cast<int>(topic_), tr("These keys do not tell."));
    }
    if (isIsolating) {
        return tr("Nothing here for the line that is isolated.");
    }
    if (isOfBuckets() && charts_->to - charts_->from > 35 * 24h) {
        return tr("This is kept for 35 days; choose a shorter range.");
    }
    switch (topic_) {
    case Topic::Fill:
        return whyNoFill();
    case Topic::Refusals:
        return tr("No call was refused in this time.");
    case Topic::Allowed:
        return tr("No limit on requests applies, and the relay has not pushed back.");
    default:
        return tr("No calls in this time.");
    }
}

QString ChartCard::noteOn(const ChartLines& lines) const {
    const Charts& charts = *charts_;
    const Charts::Source source = topic_ == Topic::Spend ? charts.spendSource : charts.source;
    if (topic_ == Topic::Fill) {
        const auto emptiest =
            std::ranges::min_element(lines, {}, [](const ChartLine& line) { return lastValue(line, 1); });
        return lines.size() < 2 || emptiest->note.empty()
                   ? QString()
                   : tr("lowest: %1, %2").arg(Format::line(*emptiest), text(emptiest->note));
    }
    if (isOfBuckets()) {
        return topic_ == Topic::Allowed || charts_->subject == Subject() ? QString() : tr("everyone's");
    }
    QStringList notes;
    if (topic_ == Topic::Refusals && !lines.empty()) {
        notes.append(
            tr("most now: %1").arg(Format::line(std::ranges::max(lines, {}, [](const ChartLine& line) {
                return lastValue(line, 0);
            }))));
    } else if (topic_ == Topic::Latency) {
        notes.append(tr("p50, p90 and p99"));
    }
    if (needsJournal() || source == Charts::Source::Journal) {
        if (charts.journalBegins) {
            notes.append(tr("calls known since %1")
                             .arg(Format::time(wallClock(*charts.journalBegins, *status_),
                                               wallClock(status_->at, *status_))));
        }
    } else if (source != Charts::Source::Samples) {
        notes.append(source == Charts::Source::Days ? tr("in whole days") : tr("in whole months"));
    }
    return notes.join(" · ");
}

const ChartLines& ChartCard::allLines() const {
    return (*charts_).*plotted.at(static_cast<std::size_t>(topic_)).lines;
}

void ChartCard::present(const StatusPtr& status, const ChartsPtr& charts, const Legend* legend) {
    status_ = status;
    charts_ = charts;
    const bool isIsolating = legend != nullptr && legend->isIsolating() && hasLegendsLines();
    draw(isIsolating ? legend->filter(allLines()) : allLines(), emptyText(isIsolating),
         isIsolating ? legend : nullptr);
}

void ChartCard::presentOnly(const StatusPtr& status, const ChartsPtr& charts, const Subject& subject) {
    status_ = status;
    charts_ = charts;
    ChartLines lines = allLines();
    std::erase_if(lines, [&](const ChartLine& line) { return line.subject() != subject; });
    const bool hasLimit = !lines.empty();
    for (const ChartLine& made : charts->requests) {
        if (made.subject() == subject && charts->source == Charts::Source::Samples) {
            lines.push_back({ChartLine::Kind::Everyone, tr("made").toStdString(), {}, made.points});
        }
    }
    if (lines.empty() && charts->source == Charts::Source::Samples && !charts->requests.empty()) {
        draw({}, tr("Only the busiest models have a history. Buckets shows this one's limits."));
        return;
    }
    draw(std::move(lines), emptyText(false));
    note_->setText(hasLimit ? tr("dashed: the requests made")
                            : tr("no limit on requests; dashed: those made"));
}

void ChartCard::draw(ChartLines lines, const QString& ifEmpty, const Legend* isolating) {
    const Charts& charts = *charts_;
    TimeChart::Content content{charts.from, charts.to, std::move(lines),
                               [status = status_](Instant at) { return wallClock(at, *status); }, ifEmpty};
    content.marks = charts.marks;
    content.colors = hasLegendsLines() ? SeriesColors::among(charts) : SeriesColors::among({&content.lines});
    if (topic_ == Topic::Spend) {
        content.from = charts.spendFrom;
        content.to = charts.spendTo;
        content.detail = isolating != nullptr ? isolating->filter(charts.spendDetail) : charts.spendDetail;
        content.isOneDay = charts.spendSource == Charts::Source::Samples;
        setCaption(title_, content.isOneDay ? tr("Spend today") : tr("Spend in this time"));
        if (const std::optional<BucketStatus>& budget = status_->headline.dailyBudget;
            content.isOneDay && isolating == nullptr && !isWatching()) {
            content.budget = budget ? std::optional(budget->reading.capacity.money()) : std::nullopt;
            content.forecast = charts.forecast;
        }
    }
    note_->setText(noteOn(content.lines));
    chart_->setContent(std::move(content));
}

void ChartCard::openCalls(Instant from, Instant to, const std::optional<ChartLine>& highest) {
    if (!status_ || isWatching()) {
        return;
    }
    CallQuery query{.subject = highest ? highest->subject() : Subject(), .ended = std::pair(from, to)};
    query.subject = query.subject == Subject() ? charts_->subject : query.subject;
    if (topic_ == Topic::Refusals) {
        query.outcome = Outcome::Refused;
    }
    Q_EMIT callsRequested(query);
}

} // namespace headgate::ui
