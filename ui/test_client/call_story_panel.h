#pragma once

#include "core/client/chat_client.h"
#include "core/limiter/journal.h"
#include "ui/widgets/gauge.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// What happened to the last call, step by step, and the limits that the next one will meet.
class CallStoryPanel : public QFrame {
    Q_OBJECT

public:
    CallStoryPanel();

    void showNote(const QString& note);

    /// `rules` are the current ones, which may be newer than the call's.
    void showCall(const CallRecord& call, const RulesPtr& rules);

    /// `model` may be empty.
    void showLimits(const Snapshot& snapshot, const std::string& user, const std::string& model);

private:
    struct LimitRow {
        QWidget* whole = new QWidget;
        Line* name = new Line("note");
        Line* left = new Line;
        Gauge* gauge = new Gauge;
    };

    void addStep(Tone tone, const QString& title, const QString& detail);
    void addRouting(const CallRecord& call, const RulesPtr& rules);
    void addAnswer(const CallRecord& call);

    QVBoxLayout* steps_ = new QVBoxLayout;
    Line* limitsHeading_ = new Line("heading");
    QVBoxLayout* limits_ = new QVBoxLayout;
    std::vector<LimitRow> rows_;
};

} // namespace headgate::ui
