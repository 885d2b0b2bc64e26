#pragma once

#include "core/billing/reconciliation.h"
#include "ui/draft/policy_draft.h"
#include "ui/tables/data_table.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>
#include <QDialog>

namespace headgate::ui {

/// Is the invoice right? Sets a provider's export beside the ledger, and offers the mends. It deletes itself
/// when it closes.
class ReconcileDialog : public QDialog {
    Q_OBJECT

public:
    ReconcileDialog(QWidget* parent, Session& session, PolicyDraft& draft);

    void setFile(const QString& path);

Q_SIGNALS:
    void limitsRequested(const headgate::Owner& owner);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void compare();
    void present(std::shared_ptr<const Reconciliation> result, const QString& words);
    void showRows();
    void addDiscrepancy(const Discrepancy& found);
    QPushButton* priceMend(const Discrepancy& found);
    QPushButton* releaseMend(const Discrepancy& found);

    Session& session_;
    PolicyDraft& draft_;
    QString path_;
    int comparisons_ = 0; ///< Only the last one's result is shown.
    std::shared_ptr<const Reconciliation> result_;
    Line* file_ = new Line("dim");
    QComboBox* relay_ = comboBox(tr("Relay"), {tr("Any relay")});
    QLabel* summary_ = paragraph();
    QLabel* notes_ = paragraph("note");
    ProblemLabel* problem_ = new ProblemLabel;
    QFrame* discrepancyCard_ = frame("card");
    QVBoxLayout* discrepancies_;
    DataTable* table_;
    QCheckBox* onlyDiffering_ = new QCheckBox(tr("Only rows that differ"));
    Line* outcome_ = new Line;
};

} // namespace headgate::ui
