#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The draft's alerts, a sentence each.
class AlertEditor : public QWidget {
    Q_OBJECT

public:
    explicit AlertEditor(PolicyDraft& draft);

private:
    struct Row {
        QWidget* whole = new QWidget;
        QComboBox* when =
            comboBox(tr("Alert when"), {tr("a budget is used over"), tr("a budget runs out within"),
                                        tr("refusals are over"), tr("relay errors are over")});
        QLineEdit* value = lineEdit(tr("Alert at"));
        QLineEdit* lasting = lineEdit(tr("Alert after"), tr("at once"));

        Alert read() const;
    };

    void addRow(const Alert& alert);
    void store();

    PolicyDraft& draft_;
    QVBoxLayout* layout_;
    std::vector<Row> rows_;
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
