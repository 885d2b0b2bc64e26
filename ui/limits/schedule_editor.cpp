#include "ui/limits/schedule_editor.h"

#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

namespace headgate::ui {

ScheduleEditor::ScheduleEditor(const std::vector<ScheduleEntry>& schedule) : layout_(column(this, 0, 8)) {
    for (const ScheduleEntry& entry : schedule) {
        addRow(entry);
    }
    if (schedule.empty()) {
        hide();
    }
}

void ScheduleEditor::addEntry(const Quantity& amount) {
    addRow({0b001'1111, 8h, 19h, amount});
    show();
    entries_.back().amount->setFocus();
    entries_.back().amount->selectAll();
    Q_EMIT edited();
}

void ScheduleEditor::addRow(const ScheduleEntry& entry) {
    Entry& added = entries_.emplace_back();
    added.amount->setText(editable(entry.amount));
    added.from->setText(text(clockText(entry.from)));
    added.to->setText(text(clockText(entry.to)));
    for (QLineEdit* field : {added.amount, added.from, added.to}) {
        field->setFixedWidth(field == added.amount ? 92 : 60);
        connect(field, &QLineEdit::textChanged, this, &ScheduleEditor::edited);
    }
    QHBoxLayout* days = row({}, 2);
    for (int day = 0; day < std::ssize(entry.days); ++day) {
        QPushButton* toggle =
            added.days.emplace_back(button(QLocale().dayName(day + 1, QLocale::ShortFormat), "quiet"));
        toggle->setCheckable(true);
        toggle->setChecked(entry.days.test(static_cast<std::size_t>(day)));
        days->addWidget(toggle);
        connect(toggle, &QPushButton::toggled, this, &ScheduleEditor::edited);
    }
    days->addStretch(1);
    QPushButton* remove = iconButton(Icon::Close, tr("Remove these times"));
    QVBoxLayout* lines = column(added.whole, 0, 5);
    lines->addLayout(row({added.amount, new Line("dim", tr("from")), added.from, new Line("dim", tr("to")),
                          added.to, nullptr, remove}));
    lines->addLayout(days);
    layout_->addWidget(added.whole);
    connect(remove, &QPushButton::clicked, this, [this, whole = added.whole] {
        std::erase_if(entries_, [whole](const Entry& each) { return each.whole == whole; });
        whole->hide();
        whole->deleteLater();
        setVisible(!entries_.empty());
        Q_EMIT edited();
    });
}

std::vector<ScheduleEntry> ScheduleEditor::read(Unit unit) const {
    std::vector<ScheduleEntry> schedule;
    for (const Entry& entry : entries_) {
        ScheduleEntry typed{{},
                            parseClockTime(typedIn(entry.from)),
                            parseClockTime(typedIn(entry.to)),
                            typedAmount(unit, entry.amount->text())};
        for (std::size_t day = 0; const QPushButton* toggle : entry.days) {
            typed.days.set(day++, toggle->isChecked());
        }
        if (typed.days.none()) {
            throw BadInput("{}", tr("Choose at least one day for those times.").toStdString());
        }
        schedule.push_back(typed);
    }
    return schedule;
}

} // namespace headgate::ui
