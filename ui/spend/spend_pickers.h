#pragma once

#include "core/spend/spend_report.h"
#include "ui/widgets/parts.h"

class QMenu;

namespace headgate::ui {

/// The buttons that choose a report's period, the earlier one and the grouping.
class SpendPickers : public QWidget {
    Q_OBJECT

public:
    SpendPickers();
    void present(const SpendQuery& query, QDate today);

    /// Each opens a dialog in which a period is typed.
    void askForPeriod();
    void askForEarlierPeriod();

Q_SIGNALS:
    void chosen(const headgate::SpendQuery& query);

private:
    QPushButton* addPicker(const QString& name, void (SpendPickers::*fill)(QMenu*));
    void offer(QMenu* menu, const QString& caption, const SpendQuery& query);
    void offerPeriods(QMenu* menu);
    void offerEarlierPeriods(QMenu* menu);
    void offerGroupings(QMenu* menu);
    void askFor(std::string SpendQuery::* field, const QString& title, const DaySpan& shown);

    SpendQuery query_;
    QDate today_;
    QPushButton* period_;
    QPushButton* against_;
    QPushButton* grouping_;
};

} // namespace headgate::ui
