#include "ui/limits/alert_editor.h"

#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

namespace headgate::ui {
namespace {

QString valueText(const Alert& alert) {
    return alert.when == AlertKind::BudgetRunsOutWithin ? text(durationText(alert.within))
                                                        : editablePercent(alert.share) + '%';
}

Alert usualAlert(AlertKind kind) {
    if (kind == AlertKind::BudgetRunsOutWithin) {
        return {.when = kind, .within = 2h};
    }
    return {kind, kind == AlertKind::BudgetUsedOver ? 0.8 : 0.1};
}

} // namespace

AlertEditor::AlertEditor(PolicyDraft& draft) : draft_(draft), layout_(column(this, 0, 8)) {
    QPushButton* add = button(tr("+ Add alert"));
    layout_->addWidget(problem_);
    layout_->addLayout(row({add, nullptr}));
    for (const Alert& alert : draft.policy().alerts) {
        addRow(alert);
    }
    connect(add, &QPushButton::clicked, this, [this] {
        addRow(usualAlert(AlertKind::BudgetUsedOver));
        rows_.back().when->setFocus();
        store();
    });
}

void AlertEditor::addRow(const Alert& alert) {
    const Row added = rows_.emplace_back();
    added.when->setCurrentIndex(static_cast<int>(alert.when));
    added.value->setText(valueText(alert));
    added.lasting->setText(alert.lasting > 0s ? text(durationText(alert.lasting)) : QString());
    QPushButton* remove = iconButton(Icon::Close, tr("Remove this alert"));
    QHBoxLayout* sentence = row({added.when, added.value, new Line("dim", tr("for")), added.lasting, remove});
    sentence->setStretch(0, 1);
    added.whole->setLayout(sentence);
    layout_->insertWidget(static_cast<int>(rows_.size()) - 1, added.whole);
    for (QLineEdit* field : {added.value, added.lasting}) {
        field->setFixedWidth(72);
        connect(field, &QLineEdit::textEdited, this, &AlertEditor::store);
    }
    connect(added.when, &QComboBox::currentIndexChanged, this, [this, added](int kind) {
        added.value->setText(valueText(usualAlert(static_cast<AlertKind>(kind))));
        store();
    });
    connect(remove, &QPushButton::clicked, this, [this, whole = added.whole] {
        std::erase_if(rows_, [whole](const Row& each) { return each.whole == whole; });
        whole->hide();
        layout_->removeWidget(whole);
        whole->deleteLater();
        store();
    });
}

Alert AlertEditor::Row::read() const {
    Alert alert{static_cast<AlertKind>(when->currentIndex())};
    if (alert.when == AlertKind::BudgetRunsOutWithin) {
        alert.within = typedDuration(value->text());
    } else {
        alert.share = typedShare(value->text());
    }
    alert.lasting = lasting->text().trimmed().isEmpty() ? 0s : typedDuration(lasting->text());
    return alert;
}

void AlertEditor::store() {
    try {
        std::vector<Alert> alerts;
        std::ranges::transform(rows_, std::back_inserter(alerts), &Row::read);
        draft_.edit([&](Policy& policy) { policy.alerts = alerts; });
        problem_->report({});
    } catch (const BadInput& error) {
        problem_->report(error.what());
    }
    draft_.setProblem(this, problem_->text());
}

} // namespace headgate::ui
