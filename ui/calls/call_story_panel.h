#pragma once

#include "core/monitor/bucket_list.h"
#include "ui/widgets/fact_list.h"

namespace headgate::ui {

/// What happened to a call, step by step, and the limits that the next one will meet.
class CallStoryPanel : public QFrame {
    Q_OBJECT

public:
    CallStoryPanel();

    /// Adds a button that emits closeRequested.
    void allowClosing();

    void showNote(const QString& note);

    /// `rules` are the current ones, which may be newer than the call's.
    void showCall(const CallRecord& call, const RulesPtr& rules);

    /// Goes under the story that is shown.
    void addLink(const QString& caption, std::function<void()> action);

    void hideLimits() { limits_->hide(); }

    /// `model` may be empty.
    void showLimits(const Subject& user, const std::vector<const BucketStatus*>& buckets);

Q_SIGNALS:
    void closeRequested();

private:
    void addStep(Tone tone, const QString& title, const QString& detail);
    void addRouting(const CallRecord& call, const RulesPtr& rules);
    void addAnswer(const CallRecord& call);

    QHBoxLayout* head_ = row({new Line("heading", tr("What happened to this call")), nullptr});
    QVBoxLayout* steps_ = new QVBoxLayout;
    QHBoxLayout* links_ = row({});
    FactList* limits_ = new FactList({});
};

} // namespace headgate::ui
