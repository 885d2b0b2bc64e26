#pragma once

#include "ui/draft/change_list.h"
#include "ui/draft/replay_view.h"

namespace headgate::ui {

/// States the draft's changes in plain words, shows what they would do, and applies or discards them.
class ReviewPanel : public QFrame {
    Q_OBJECT

public:
    explicit ReviewPanel(PolicyDraft& draft);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showChanges();
    void showConflict();

    PolicyDraft& draft_;
    Line* heading_ = new Line("heading");
    QLabel* note_ = paragraph("dim");
    ChangeList* changes_ = new ChangeList;
    QFrame* warning_ = frame("banner");
    QLabel* cutOffs_ = paragraph();
    ReplayView* replay_;
    QWidget* conflict_ = new QWidget;
    QLabel* rival_ = paragraph("name");
    ChangeList* theirs_ = new ChangeList;
    RulesPtr theirsShown_;
    QString outcome_;
    QString failure_;
    ProblemLabel* problem_ = new ProblemLabel;
    QLineEdit* reason_ = lineEdit(tr("Reason"), tr("Why? (kept in History)"));
    QPushButton* discard_ = destructive(button(tr("Discard")));
    QPushButton* watch_ = button(tr("Watch first"));
    QPushButton* apply_ = button(tr("Apply"), "primary");
};

} // namespace headgate::ui
