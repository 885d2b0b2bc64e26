#include "ui/billing/reconcile_dialog.h"

#include "ui/billing/reconciled_rows.h"
#include "ui/operations/operation_dialogs.h"
#include "ui/widgets/file_picker.h"
#include "ui/widgets/format.h"

#include <QDropEvent>
#include <QHeaderView>

#include <ranges>
#include <set>

namespace headgate::ui {
namespace {

constexpr std::size_t mostDiscrepanciesShown = 20;

} // namespace

ReconcileDialog::ReconcileDialog(QWidget* parent, Session& session, PolicyDraft& draft)
    : QDialog(parent), session_(session), draft_(draft),
      table_(new DataTable("reconciliation", tr("Billed and booked"), reconciledColumns())) {
    setWindowTitle(tr("Reconcile"));
    setAttribute(Qt::WA_DeleteOnClose);
    setAcceptDrops(true);
    resize(1180, parent->window()->height() - 70);
    setTone(outcome_, Tone::Good);
    onlyDiffering_->setAccessibleName(onlyDiffering_->text());
    relay_->setMinimumWidth(140);
    QPushButton* choose = button(tr("Choose a file…"), "primary");
    QPushButton* close = button(tr("Close"));
    auto* scroller = new QScrollArea;
    column(discrepancyCard_, 14, 0)->addWidget(scroller);
    discrepancies_ = scrollingColumn(scroller, 12);
    QFrame* tableCard = frame("card");
    column(tableCard, 8, 0)->addWidget(table_);

    QVBoxLayout* layout = column(this, 22, 12);
    layout->addLayout(row({new Line("heading", windowTitle()), file_, nullptr, relay_, choose}, 12));
    for (QWidget* part : std::initializer_list<QWidget*>{summary_, notes_, problem_, discrepancyCard_}) {
        layout->addWidget(part);
    }
    layout->addWidget(tableCard, 1);
    layout->addLayout(
        row({onlyDiffering_, nullptr, outcome_, button(tr("Export…"), table_->exportAction()), close}, 12));

    connect(choose, &QPushButton::clicked, this, [this] {
        pickFile(this, tr("A provider's export"), QFileDialog::AcceptOpen,
                 {tr("CSV (*.csv *.tsv *.txt)"), tr("All files (*)")},
                 [this](const QString& path) { setFile(path); });
    });
    connect(relay_, &QComboBox::activated, this, &ReconcileDialog::compare);
    connect(onlyDiffering_, &QCheckBox::toggled, this, &ReconcileDialog::showRows);
    connect(table_, &DataTable::exported, problem_, &ProblemLabel::report);
    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    connect(&session, &Session::opened, this, &QDialog::reject);
    relay_->hide();
    compare();
}

void ReconcileDialog::dragEnterEvent(QDragEnterEvent* event) {
    event->setAccepted(!droppedFile(*event).isEmpty());
}

void ReconcileDialog::dropEvent(QDropEvent* event) {
    setFile(droppedFile(*event));
}

void ReconcileDialog::setFile(const QString& path) {
    path_ = path;
    file_->setText(QFileInfo(path).fileName());
    outcome_->clear();
    relay_->setCurrentIndex(0); // Another file is most likely another provider's.
    compare();
}

void ReconcileDialog::compare() {
    const QString invitation =
        tr("Drop a provider's export here, or choose one: Anthropic's or OpenAI's usage or "
           "cost, or OpenRouter's activity, as CSV.");
    present({}, path_.isEmpty() ? invitation : tr("Reading the file and the ledger…"));
    if (path_.isEmpty()) {
        return;
    }
    const int number = ++comparisons_;
    session_.start(
        job::reconcile(path_.toStdString(),
                       relay_->currentIndex() > 0 ? relay_->currentText().toStdString() : ""),
        this,
        [this, number](const Reconciliation& result) {
            if (number == comparisons_) {
                present(std::make_shared<const Reconciliation>(result),
                        result.rows.empty() ? tr("Nothing was billed or booked on these days.")
                                            : tr("No row differs."));
            }
        },
        [this, number, invitation](const QString& reason) {
            if (number == comparisons_) {
                present({}, invitation);
                problem_->report(reason);
            }
        });
}

void ReconcileDialog::present(std::shared_ptr<const Reconciliation> result, const QString& words) {
    result_ = std::move(result);
    const Reconciliation none;
    const Reconciliation& shown = result_ ? *result_ : none;
    problem_->report({});
    table_->setEmptyText(words);
    table_->exportAction()->setEnabled(result_ != nullptr);
    table_->horizontalHeader()->setVisible(result_ != nullptr);
    onlyDiffering_->setEnabled(result_ != nullptr);
    summary_->setText(result_ ? text(shown.summary()) : QString());
    summary_->setVisible(result_ != nullptr);
    setTone(summary_, shown.differs() ? Tone::Plain : Tone::Good);
    notes_->setText(stringList(shown.notes).join(' '));
    notes_->setVisible(!shown.notes.empty());
    if (result_) {
        setItems(relay_, QStringList{tr("Any relay")} + stringList(shown.relays));
        relay_->setVisible(!shown.relays.empty());
    }
    using enum ReconciledField;
    for (const ReconciledField field : {BilledInput, Input, BilledOutput, Output, BilledUsd, Difference}) {
        table_->setColumnHidden(static_cast<int>(field),
                                field < BilledUsd ? !shown.hasTokens : !shown.hasMoney);
    }
    showRows();

    clear(discrepancies_);
    for (const Discrepancy& found : shown.discrepancies | std::views::take(mostDiscrepanciesShown)) {
        addDiscrepancy(found);
    }
    if (shown.discrepancies.size() > mostDiscrepanciesShown) {
        discrepancies_->addWidget(new Line("dim", tr("The table has the smaller ones.")));
    }
    discrepancies_->addStretch(1);
    discrepancyCard_->setFixedHeight(
        std::min(30 + 50 * static_cast<int>(shown.discrepancies.size()), height() * 2 / 5));
    discrepancyCard_->setVisible(!shown.discrepancies.empty());
}

void ReconcileDialog::showRows() {
    table_->rowModel().setRows(result_ ? reconciledRows(result_, onlyDiffering_->isChecked()) : Rows());
}

void ReconcileDialog::addDiscrepancy(const Discrepancy& found) {
    QString cause = text(causeText(found.cause));
    cause[0] = cause[0].toUpper();
    auto* words = new QVBoxLayout;
    words->setSpacing(3);
    words->addWidget(new Line("name", tr("%1: %2").arg(cause, text(found.subjectText()))));
    words->addWidget(paragraph("note", text(found.advice)));
    QHBoxLayout* line = row({}, 16);
    line->addLayout(words, 1);
    if (found.correctedPrice || !found.callsToRelease.empty()) {
        QPushButton* mend = found.correctedPrice ? priceMend(found) : releaseMend(found);
        mend->setEnabled(!session_.profile().readOnly);
        line->addWidget(mend);
    }
    const QString signedAmount = Format::moneyChange(found.amount);
    QLabel* amount = paragraph("name", result_->hasMoney ? signedAmount : tr("about %1").arg(signedAmount));
    amount->setWordWrap(false);
    amount->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    amount->setMinimumWidth(90);
    amount->setToolTip(tr("Billed less booked"));
    line->addWidget(amount);
    discrepancies_->addLayout(line);
}

QPushButton* ReconcileDialog::priceMend(const Discrepancy& found) {
    const auto isInDraft = [this, found] {
        const Model* model = draft_.policy().models.find(found.model);
        return model == nullptr || model->price == found.correctedPrice;
    };
    const QString review = tr("Review and apply…");
    QPushButton* mend = button(isInDraft() ? review : tr("Correct the price"));
    connect(mend, &QPushButton::clicked, this, [=, this] {
        if (isInDraft()) {
            accept();
            Q_EMIT limitsRequested({{Subject::Kind::Model, found.model}});
            return;
        }
        Policy policy = draft_.policy();
        policy.models[found.model].price = *found.correctedPrice;
        draft_.replace(std::move(policy));
        setCaption(mend, review);
        outcome_->setText(tr("The price is in the draft. Once applied, it holds for new calls."));
    });
    return mend;
}

QPushButton* ReconcileDialog::releaseMend(const Discrepancy& found) {
    QPushButton* mend = destructive(button(tr("Release the unconfirmed spend…")));
    const auto ask =
        [this, ids = std::set(std::from_range, found.callsToRelease)](std::vector<UnconfirmedCall> calls) {
            std::erase_if(calls, [&](const UnconfirmedCall& call) { return !ids.contains(call.id); });
            askToRelease(this, session_, calls, [this](const QString& outcome) {
                outcome_->setText(outcome);
                compare();
            });
        };
    connect(mend, &QPushButton::clicked, this, [this, ask] {
        session_.start(job::listUnconfirmed(), this, ask,
                       [this](const QString& reason) { problem_->report(reason); });
    });
    return mend;
}

} // namespace headgate::ui
