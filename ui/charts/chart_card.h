#pragma once

#include "core/monitor/call_list.h"
#include "core/monitor/status.h"
#include "ui/charts/legend.h"
#include "ui/charts/range_picker.h"
#include "ui/charts/time_chart.h"
#include "ui/widgets/segments.h"

namespace headgate::ui {

enum class Topic {
    Fill,
    Requests,
    Tokens,
    Spend,
    Refusals,
    Latency,
    CallCost,
    Queue,
    QueueWait,
    Allowed,
    SpendRate
};

/// A chart under its title, which is also where another topic is chosen.
class ChartCard : public QFrame {
    Q_OBJECT

public:
    ChartCard(TimeFocus& focus, Topic topic, const char* role = "card");

    /// Lets the user choose the topic, and remembers the choice under this name.
    void offerTopics(const QString& setting);

    bool needsJournal() const { return topic_ == Topic::Refusals || topic_ == Topic::Latency; }

    /// `legend` may isolate a line.
    void present(const StatusPtr& status, const ChartsPtr& charts, const Legend* legend = nullptr);

    /// One model's line, with the requests that it made to compare it with.
    void presentOnly(const StatusPtr& status, const ChartsPtr& charts, const Subject& subject);

Q_SIGNALS:
    void topicChanged();
    void callsRequested(const headgate::CallQuery& query);
    void exported(const QString& problem);

private:
    static QStringList titles();
    bool isWatching() const { return !status_->rules || charts_->grouping == Grouping::ByWatchedKey; }
    bool hasLegendsLines() const {
        return !needsJournal() && topic_ != Topic::Queue && topic_ != Topic::QueueWait;
    }
    void draw(ChartLines lines, const QString& ifEmpty, const Legend* isolating = nullptr);
    const ChartLines& allLines() const;
    void setTopic(Topic topic);
    void chooseTopic(Topic topic);
    bool isOfBuckets() const {
        return topic_ == Topic::Fill || (topic_ >= Topic::Queue && topic_ <= Topic::Allowed);
    }
    QString whyNoFill() const;
    QString emptyText(bool isIsolating) const;
    QString noteOn(const ChartLines& lines) const;
    void openCalls(Instant from, Instant to, const std::optional<ChartLine>& highest);

    Topic topic_;
    QPushButton* title_ = button({}, "heading");
    Line* note_ = new Line("note");
    Segments* spendView_ = new Segments({tr("Running total"), tr("Per minute")}, true);
    QString setting_; ///< Empty unless the user may choose the topic.
    TimeChart* chart_ = new TimeChart;
    StatusPtr status_;
    ChartsPtr charts_;
};

} // namespace headgate::ui
