#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/fact_list.h"

namespace headgate::ui {

class RefusalBars;

/// What the draft would have done to recent calls.
class ReplayView : public QWidget {
    Q_OBJECT

public:
    explicit ReplayView(PolicyDraft& draft);

    void refresh();

private:
    void showReport(const ReplayReport& report);

    PolicyDraft& draft_;
    QComboBox* span_ = comboBox(tr("Replay over"),
                                {tr("last 10 min"), tr("last hour"), tr("last 24 hours"), tr("last 7 days")});
    QLabel* status_ = paragraph("dim");
    Gauge* progress_ = new Gauge;
    QPushButton* toggle_ = button({}, "link");
    QWidget* report_ = new QWidget;
    FactList* totals_ = new FactList({});
    RefusalBars* bars_;
    QLabel* barsNote_ = paragraph("note", tr("Refusals over time: as they are, and what this change adds"));
    FactList* hitHardest_ = new FactList(tr("Hit hardest"));
    FactList* causes_ = new FactList(tr("Refused by"));
    FactList* models_ = new FactList(tr("Calls by model"));
    QLabel* assumptions_ = paragraph("note");
};

} // namespace headgate::ui
