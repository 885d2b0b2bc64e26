#pragma once

#include "core/policy/policy.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>

namespace headgate::ui {

/// One route's tier and conditions. An empty field is no condition.
class RouteForm : public QFrame {
    Q_OBJECT

public:
    RouteForm();

    void fill(const Route& route, const Policy& policy);

Q_SIGNALS:
    void edited(const headgate::Route& route);
    /// Why the input is no route; empty when it is one again.
    void problemChanged(const QString& problem);

private:
    Route read() const;
    void publish();

    QComboBox* tier_ = comboBox(tr("Goes to the tier"));
    std::array<QCheckBox*, 3> priorities_{new QCheckBox(tr("critical")), new QCheckBox(tr("normal")),
                                          new QCheckBox(tr("batch"))};
    std::array<QCheckBox*, 3> features_{new QCheckBox(tr("tools")), new QCheckBox(tr("images")),
                                        new QCheckBox(tr("code"))};
    QLineEdit* plans_ = lineEdit(tr("Plan is"), tr("names, with commas"));
    QLineEdit* matches_ = lineEdit(tr("Prompt matches"), tr("a regular expression"));
    QLineEdit* inputOver_ = lineEdit(tr("Input is over"), tr("tokens"));
    QLineEdit* budgetOver_ = lineEdit(tr("Budget used over"), tr("percent"));
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
