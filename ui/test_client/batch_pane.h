#pragma once

#include "ui/test_client/batch_form.h"
#include "ui/test_client/batch_progress_card.h"
#include "ui/test_client/batch_table.h"

#include <QTimer>

namespace headgate::ui {

/// Estimates a batch, runs it, and resumes it.
class BatchPane : public QWidget {
    Q_OBJECT

public:
    explicit BatchPane(Session& session);

    void present(const Status& status);

    BatchForm& form() const { return *form_; }
    BatchTable& table() const { return *table_; }
    bool isRunning() const { return isStarting_ || run_; }

    /// Does nothing until the estimate is on screen.
    void start();

    /// The first time, it lets the calls in flight finish.
    void cancel();

private:
    void outdatePlan();
    void makePlan();
    void adopt(BatchPlanPtr plan, const QString& problem);
    void follow();
    void showResults();
    void showPlan();
    void showRun(const BatchProgress& progress);

    Session& session_;
    PolicyPtr policy_;
    BatchPlanPtr plan_;
    bool planIsCurrent_ = true;
    int edition_ = 0; ///< Tells a late plan or gateway that things have changed.
    BatchResults results_;
    std::unique_ptr<BatchRun> run_;
    bool isStarting_ = false;
    bool isCancelling_ = false;
    QString stoppedFor_;

    BatchForm* form_ = new BatchForm;
    ProblemLabel* problem_ = new ProblemLabel;
    QLabel* summary_ = paragraph();
    QLabel* notes_ = paragraph("note");
    QPushButton* go_ = button(tr("Start"), "primary");
    BatchTable* table_ = new BatchTable;
    BatchProgressCard* progress_ = new BatchProgressCard;
    QTimer afterTyping_;
    QTimer following_;
    QThreadPool planning_; ///< Waits for its work when it goes.
};

} // namespace headgate::ui
