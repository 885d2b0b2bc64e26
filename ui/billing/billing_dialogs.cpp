#include "ui/billing/billing_dialogs.h"

#include "ui/billing/reconcile_dialog.h"
#include "ui/billing/statement_dialog.h"
#include "ui/shell/page.h"

namespace headgate::ui {

void showReconciliation(Session& session, PolicyDraft& draft, Page* parent, const QString& file) {
    auto* dialog = new ReconcileDialog(parent, session, draft);
    QObject::connect(dialog, &ReconcileDialog::limitsRequested, parent, &Page::limitsRequested);
    dialog->open();
    if (!file.isEmpty()) {
        dialog->setFile(file);
    }
}

void showStatement(Session& session, QWidget* parent, QDate from, QDate to) {
    (new StatementDialog(parent, session, from, to))->open();
}

} // namespace headgate::ui
