#pragma once

#include "core/policy/limit.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// A limit's other amounts for parts of the week.
class ScheduleEditor : public QWidget {
    Q_OBJECT

public:
    explicit ScheduleEditor(const std::vector<ScheduleEntry>& schedule);

    /// Throws BadInput.
    std::vector<ScheduleEntry> read(Unit unit) const;

    /// For weekdays' working hours.
    void addEntry(const Quantity& amount);

Q_SIGNALS:
    void edited();

private:
    struct Entry {
        QWidget* whole = new QWidget;
        QLineEdit* amount = lineEdit(tr("Amount at those times"));
        QLineEdit* from = lineEdit(tr("From"));
        QLineEdit* to = lineEdit(tr("Until"));
        QList<QPushButton*> days;
    };

    void addRow(const ScheduleEntry& entry);

    QVBoxLayout* layout_;
    std::vector<Entry> entries_;
};

} // namespace headgate::ui
