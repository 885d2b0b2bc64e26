#pragma once

#include "core/monitor/status.h"
#include "ui/limits/schedule_editor.h"
#include "ui/widgets/segments.h"

#include <QCheckBox>

namespace headgate::ui {

/// The form for one limit.
class LimitCard : public QFrame {
    Q_OBJECT

public:
    /// `models` are those that the limit may be narrowed to.
    LimitCard(const Limit& limit, const QStringList& models, const QString& zoneName);

    /// The last input that made sense.
    const Limit& limit() const { return limit_; }
    QString problem() const { return problem_->text(); }

    void markChanged(bool changed);
    void showUsage(const QString& usage) { usage_->setText(usage); }

    /// For a watch-only limit that is applied.
    void showWouldRefuse(std::optional<std::int64_t> calls);
    void focusAmount();

Q_SIGNALS:
    void edited();
    void removeRequested();
    void enforceRequested();

private:
    Unit unit() const { return static_cast<Unit>(unit_->currentIndex()); }
    QLayout* options();
    void followPeriod();
    void read();
    void arrange();

    Limit limit_;
    QLineEdit* amount_ = lineEdit(tr("Amount"));
    QComboBox* unit_ = comboBox(tr("Unit"), {tr("requests"), tr("tokens"), tr("USD"), tr("concurrent")});
    Line* per_ = new Line("dim", tr("per"));
    QComboBox* period_ = comboBox(tr("Period"), {"second", "minute", "hour", "day", "week", "month"});
    QComboBox* algorithm_ = comboBox(tr("Algorithm"));
    QComboBox* model_ = comboBox(tr("Model"));
    Line* burstCaption_ = new Line("dim", tr("burst"));
    QLineEdit* burst_ = lineEdit(tr("Burst"), tr("as the amount"));
    QCheckBox* countsCached_ = new QCheckBox(tr("count cached input"));
    QCheckBox* holdsEstimate_ = new QCheckBox(tr("hold an estimate"));
    QCheckBox* paces_ = new QCheckBox(tr("pace"));
    ScheduleEditor* schedule_;
    Segments* mode_ = new Segments({tr("Enforce"), tr("Watch only")}, true);
    QWidget* trial_ = new QWidget;
    Line* wouldRefuse_ = new Line;
    Line* usage_ = new Line("note");
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
