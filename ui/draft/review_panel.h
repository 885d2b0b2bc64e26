#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// States the draft's changes in plain words, and applies or discards them.
class ReviewPanel : public QFrame {
    Q_OBJECT

public:
    explicit ReviewPanel(PolicyDraft& draft);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void addChanges(const std::vector<Change>& changes);

    PolicyDraft& draft_;
    Line* heading_ = new Line("heading");
    QVBoxLayout* list_ = nullptr;
    QString outcome_;
    ProblemLabel* problem_ = new ProblemLabel;
    QLineEdit* reason_ = lineEdit(tr("Reason"), tr("Why? (kept with the version)"));
    QPushButton* discard_ = button(tr("Discard"));
    QPushButton* apply_ = button(tr("Apply"), "primary");
};

} // namespace headgate::ui
