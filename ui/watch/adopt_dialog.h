#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

#include <QDialog>

namespace headgate::ui {

/// Asks what each rule's keys count and for whom, and drafts a watch-only limit for each.
class AdoptDialog : public QDialog {
    Q_OBJECT

public:
    AdoptDialog(QWidget* parent, PolicyDraft& draft, const std::vector<WatchRuleUse>& uses);

Q_SIGNALS:
    void drafted(const headgate::Owner& owner);

private:
    struct Row {
        WatchRulePtr rule;
        QComboBox* unit;
        QComboBox* scope;
    };

    void submit();

    PolicyDraft& draft_;
    std::vector<Owner> owners_;
    std::vector<Row> rows_;
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
