#include "ui/watch/adopt_dialog.h"

#include "core/watch/watch_adoption.h"
#include "ui/widgets/format.h"

#include <QGridLayout>

namespace headgate::ui {

AdoptDialog::AdoptDialog(QWidget* parent, PolicyDraft& draft, const std::vector<WatchRuleUse>& uses)
    : QDialog(parent), draft_(draft), owners_(limitOwners(draft.policy())) {
    setWindowTitle(tr("Adopt as watch-only limits"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(760, std::min(230 + 40 * static_cast<int>(uses.size()), 620));
    QStringList scopes{tr("Choose…")};
    for (const Owner& owner : owners_) {
        scopes.append(owner.perUser ? tr("each user of %1").arg(text(owner.text())) : text(owner.text()));
    }
    auto* grid = new QGridLayout;
    grid->setSpacing(8);
    grid->setColumnStretch(0, 1);
    grid->setColumnMinimumWidth(1, 140);
    grid->setColumnMinimumWidth(2, 230);
    for (int place = 0; const QString& heading : {tr("Keys"), tr("Unit"), tr("Subject")}) {
        grid->addWidget(new Line("note", heading), 0, place++);
    }
    for (const WatchRuleUse& use : uses) {
        const QString name = text(use.rule->keys);
        // After the first, the units are in the order of Unit.
        const Row& line = rows_.emplace_back(Row{
            use.rule,
            comboBox(tr("Unit of %1").arg(name), {tr("Leave out"), tr("requests"), tr("tokens"), tr("USD")}),
            comboBox(tr("Subject of %1").arg(name), scopes)});
        if (const auto owner = std::ranges::find(owners_, likelyOwner(use, draft.policy()),
                                                 [](const Owner& each) { return std::optional(each); });
            owner != owners_.end()) {
            line.scope->setCurrentIndex(1 + static_cast<int>(owner - owners_.begin()));
        }
        const int place = static_cast<int>(rows_.size());
        grid->addWidget(new Line("name", name), place, 0);
        grid->addWidget(line.unit, place, 1);
        grid->addWidget(line.scope, place, 2);
    }
    auto* area = new QScrollArea;
    QVBoxLayout* list = scrollingColumn(area, 0);
    list->addLayout(grid);
    list->addStretch(1);
    QPushButton* cancel = button(tr("Cancel"));
    QPushButton* done = button(tr("Draft limits"), "primary");
    done->setDefault(true);
    QVBoxLayout* layout = column(this, 22, 14);
    layout->addWidget(new Line("heading", windowTitle()));
    layout->addWidget(paragraph(
        "dim", tr("The keys do not say what they count, or for whom. A watch-only limit counts the calls "
                  "that pass through Headgate and refuses none. You review it before it applies.")));
    layout->addWidget(area, 1);
    layout->addWidget(problem_);
    layout->addLayout(row({nullptr, cancel, done}));
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(done, &QPushButton::clicked, this, &AdoptDialog::submit);
}

void AdoptDialog::submit() {
    Policy policy = draft_.policy();
    std::optional<Owner> first;
    for (const Row& line : rows_) {
        const QString name = text(line.rule->keys);
        if (line.unit->currentIndex() == 0) {
            continue;
        }
        if (line.scope->currentIndex() == 0) {
            problem_->report(tr("Choose the subject of %1.").arg(name));
            return;
        }
        try {
            const Owner& owner = owners_.at(static_cast<std::size_t>(line.scope->currentIndex() - 1));
            const Limit limit = adoptedLimit(*line.rule, static_cast<Unit>(line.unit->currentIndex() - 1));
            Limits limits = limitsOf(policy, owner);
            if (const Limit* twin = findTwin(limits, limit)) {
                problem_->report(
                    tr("%1: there is such a limit already, %2.").arg(name, text(limitTitle(owner, *twin))));
                return;
            }
            limits.push_back(limit);
            setLimits(policy, owner, std::move(limits));
            first = first.value_or(owner);
        } catch (const BadInput& error) {
            problem_->report(name + ": " + error.what());
            return;
        }
    }
    if (!first) {
        problem_->report(tr("Choose a unit for the keys to adopt."));
        return;
    }
    draft_.replace(std::move(policy));
    accept();
    Q_EMIT drafted(*first);
}

} // namespace headgate::ui
