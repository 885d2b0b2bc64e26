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

constexpr std::array<Plotted, 10> plotted{{{&Charts::fill, Measure::Share},
                                           {&Charts::requests, Measure::Count},
                                           {&Charts::tokens, Measure::Count},
                                           {&Charts::spend, Measure::StackedDollars},
                                           {&Charts::refusals, Measure::Count},
                                           {&Charts::latency, Measure::Seconds},
                                           {&Charts::callCost, Measure::Dollars},
                                           {&Charts::queue, Measure::Count},
                                           {&Charts::queueWait, Measure::Seconds},
                                           {&Charts::allowed, Measure::Count}}};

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
            tr("Requests allowed per minute")};
}

ChartCard::ChartCard(TimeFocus& focus, Topic topic, const char* role) : topic_(topic) {
    setProperty("role", role);
    chart_->setOnWell(QByteArray(role) == "well");
    title_->setEnabled(false);
    note_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QVBoxLayout* layout = column(this, 0, 4);
    layout->setContentsMargins(15, 9, 15, 7);
    QHBoxLayout* heading = row({title_, note_});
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
        menu->addAction(title, this, [this, setting, chosen = index++] {
            QSettings().setValue(setting, chosen);
            setTopic(static_cast<Topic>(chosen));
            Q_EMIT topicChanged();
        });
    }
    title_->setMenu(menu);
    title_->setEnabled(true);
    title_->setToolTip(tr("Chart something else here"));
    const std::size_t saved = QSettings().value(setting, static_cast<int>(topic_)).toUInt();
    setTopic(saved < plotted.size() ? static_cast<Topic>(saved) : topic_);
}

void ChartCard::setTopic(Topic topic) {
    topic_ = topic;
    const QString title = titles().at(static_cast<int>(topic));
    setCaption(title_, title);
    chart_->setAccessibleName(title);
    chart_->setMeasure(plotted.at(static_cast<std::size_t>(topic)).measure);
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
    const bool isFromSamples = topic_ == Topic::Fill || topic_ >= Topic::Queue;
    if (isFromSamples && charts_->to - charts_->from > 35 * 24h) {
        return tr("This is kept for 35 days; choose a shorter range.");
    }
    switch (topic_) {
    case Topic::Fill:
        return tr("No limit applies. Add one under Limits & budgets.");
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
        return emptiest == lines.end() || emptiest->note.empty()
                   ? QString()
                   : tr("lowest: %1, %2").arg(Format::line(*emptiest), text(emptiest->note));
    }
    if (topic_ >= Topic::Queue) {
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
    draw(isIsolating ? legend->filter(allLines()) : allLines(), isIsolating);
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
    draw(std::move(lines), false);
    note_->setText(hasLimit ? tr("dashed: the requests made")
                            : tr("no limit on requests; dashed: those made"));
}

void ChartCard::draw(ChartLines lines, bool isIsolating) {
    const Charts& charts = *charts_;
    TimeChart::Content content{charts.from, charts.to, std::move(lines),
                               [status = status_](Instant at) { return wallClock(at, *status); },
                               emptyText(isIsolating)};
    content.marks = charts.marks;
    content.colors = hasLegendsLines() ? SeriesColors::among(charts) : SeriesColors::among({&content.lines});
    if (topic_ == Topic::Spend) {
        content.from = charts.spendFrom;
        content.to = charts.spendTo;
        content.isOneDay = charts.spendSource == Charts::Source::Samples;
        setCaption(title_, content.isOneDay ? tr("Spend today") : tr("Spend in this time"));
        if (const std::optional<BucketStatus>& budget = status_->headline.dailyBudget;
            content.isOneDay && !isIsolating && !isWatching()) {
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
