#pragma once

#include "core/monitor/workload.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// Asks for a month's workload.
class CostCalculator : public QFrame {
    Q_OBJECT

public:
    CostCalculator();

    /// Nothing while what is typed makes no sense.
    const std::optional<Workload>& workload() const { return workload_; }

Q_SIGNALS:
    void changed();

private:
    void read();

    QLineEdit* calls_ = lineEdit(tr("Calls a month"));
    QLineEdit* input_ = lineEdit(tr("Tokens in, each"));
    QLineEdit* cached_ = lineEdit(tr("Of those, cached"));
    QLineEdit* output_ = lineEdit(tr("Tokens out, each"));
    ProblemLabel* problem_ = new ProblemLabel;
    std::optional<Workload> workload_;
};

} // namespace headgate::ui
