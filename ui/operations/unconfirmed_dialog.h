#pragma once

#include "core/session/jobs.h"
#include "core/session/session.h"
#include "ui/tables/data_table.h"
#include "ui/widgets/parts.h"

#include <QDialog>

namespace headgate::ui {

/// Lists the unconfirmed calls, and releases all or some of them. It deletes itself when it closes.
class UnconfirmedDialog : public QDialog {
    Q_OBJECT

public:
    UnconfirmedDialog(QWidget* parent, Session& session);

private:
    using Calls = std::vector<UnconfirmedCall>;

    void load();
    void showCalls(Calls calls);
    void offerActions();
    Calls selectedCalls() const;
    void release(const Calls& calls);

    Session& session_;
    std::shared_ptr<const Calls> calls_ = std::make_shared<const Calls>();
    DataTable* table_;
    Line* total_ = new Line("dim");
    Line* outcome_ = new Line;
    ProblemLabel* problem_ = new ProblemLabel;
    QPushButton* releaseSelected_ = destructive(button(tr("Release selected…")));
    QPushButton* releaseAll_ = destructive(button(tr("Release all…")));
};

} // namespace headgate::ui
