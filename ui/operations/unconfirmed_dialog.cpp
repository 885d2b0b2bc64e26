#include "ui/operations/unconfirmed_dialog.h"

#include "ui/operations/operation_dialogs.h"
#include "ui/tables/cells.h"

namespace headgate::ui {
namespace {

Cell unconfirmedCell(const UnconfirmedCall& call, int column, const Status& status) {
    switch (column) {
    case 0:
        return {Format::moment(call.admittedAt, status), text(instantText(call.admittedAt))};
    case 1:
        return nameCell(call.user.shownName());
    case 2:
        return nameCell(call.model);
    case 3:
        return nameCell(call.id);
    default:
        return moneyCell(call.held);
    }
}

} // namespace

UnconfirmedDialog::UnconfirmedDialog(QWidget* parent, Session& session)
    : QDialog(parent), session_(session), table_(new DataTable("unconfirmed", tr("Unconfirmed calls"),
                                                               {{tr("Sent"), "admitted_at", 17},
                                                                {tr("User"), "user", 24},
                                                                {tr("Model"), "model", 22},
                                                                {tr("Call"), "id", 26},
                                                                {tr("Booked"), "usd", 11, true}})) {
    setWindowTitle(tr("Unconfirmed spend"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(880, 540);
    table_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    setTone(outcome_, Tone::Good);
    QFrame* card = frame("card");
    column(card, 8, 0)->addWidget(table_);
    QPushButton* close = button(tr("Close"));

    QVBoxLayout* layout = column(this, 22, 12);
    layout->addWidget(paragraph("heading", windowTitle()));
    layout->addWidget(paragraph(
        "dim", tr("These calls were sent, and their usage never came. The provider may have billed them, so "
                  "they count against budgets. Release those that its invoice does not have.")));
    layout->addWidget(card, 1);
    layout->addLayout(row({total_, nullptr, outcome_}));
    layout->addWidget(problem_);
    layout->addLayout(
        row({button(tr("Export…"), table_->exportAction()), nullptr, close, releaseSelected_, releaseAll_}));

    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    connect(releaseSelected_, &QPushButton::clicked, this, [this] { release(selectedCalls()); });
    connect(releaseAll_, &QPushButton::clicked, this, [this] { release(*calls_); });
    connect(table_, &DataTable::selectionMoved, this, &UnconfirmedDialog::offerActions);
    connect(table_, &DataTable::exported, problem_, &ProblemLabel::report);
    connect(&session, &Session::opened, this, &QDialog::reject);
    load();
}

void UnconfirmedDialog::load() {
    showCalls({});
    table_->setEmptyText(tr("Reading the calls…"));
    session_.start(
        job::listUnconfirmed(), this,
        [this](const Calls& calls) {
            table_->setEmptyText(tr("No spend is unconfirmed."));
            showCalls(Calls(calls.rbegin(), calls.rend()));
        },
        [this](const QString& reason) { table_->setEmptyText(reason); });
}

void UnconfirmedDialog::showCalls(Calls calls) {
    calls_ = std::make_shared<const Calls>(std::move(calls));
    table_->clearSelection();
    table_->rowModel().setRows({.count = static_cast<int>(calls_->size()),
                                .idAt = [all = calls_](int row) -> std::string_view {
                                    return all->at(static_cast<std::size_t>(row)).id;
                                },
                                .cellAt =
                                    [all = calls_, status = session_.status()](int row, int column) {
                                        return unconfirmedCell(all->at(static_cast<std::size_t>(row)), column,
                                                               *status);
                                    }});
    offerActions();
}

void UnconfirmedDialog::offerActions() {
    const bool isReadOnly = session_.profile().readOnly;
    const Calls selected = selectedCalls();
    releaseSelected_->setEnabled(!isReadOnly && !selected.empty());
    releaseAll_->setEnabled(!isReadOnly && !calls_->empty());
    table_->exportAction()->setEnabled(!calls_->empty());

    QStringList parts{tr("In all: %1").arg(spendOfCalls(*calls_))};
    if (!selected.empty()) {
        parts.append(tr("selected: %1").arg(spendOfCalls(selected)));
    }
    if (isReadOnly) {
        parts.append(tr("this connection is read-only, so nothing can be released"));
    }
    total_->setText(calls_->empty() ? QString() : parts.join(" · "));
}

UnconfirmedDialog::Calls UnconfirmedDialog::selectedCalls() const {
    Calls selected;
    for (const QItemSelectionRange& range : table_->selectionModel()->selection()) {
        selected.insert(selected.end(), calls_->begin() + range.top(), calls_->begin() + range.bottom() + 1);
    }
    return selected;
}

void UnconfirmedDialog::release(const Calls& calls) {
    askToRelease(this, session_, calls, [this](const QString& outcome) {
        outcome_->setText(outcome);
        load();
    });
}

} // namespace headgate::ui
