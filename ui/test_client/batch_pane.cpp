#include "ui/test_client/batch_pane.h"

#include "ui/widgets/format.h"

namespace headgate::ui {

BatchPane::BatchPane(Session& session) : session_(session) {
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    words->addWidget(summary_);
    words->addWidget(notes_);
    QHBoxLayout* foot = row({go_}, 16);
    foot->insertLayout(0, words, 1);
    QFrame* top = frame("card");
    QVBoxLayout* asking = column(top, 16, 12);
    asking->addWidget(form_);
    asking->addWidget(problem_);
    asking->addLayout(foot);
    QFrame* rows = frame("card");
    column(rows, 8, 0)->addWidget(table_);
    QVBoxLayout* layout = column(this, 0, 12);
    layout->addWidget(top);
    layout->addLayout(row({rows, progress_}, 12), 1);

    planning_.setMaxThreadCount(1);
    afterTyping_.setSingleShot(true);
    afterTyping_.setInterval(250ms);
    following_.setInterval(200ms);
    connect(&afterTyping_, &QTimer::timeout, this, &BatchPane::makePlan);
    connect(&following_, &QTimer::timeout, this, &BatchPane::follow);
    connect(go_, &QPushButton::clicked, this, [this] { isRunning() ? cancel() : start(); });
    connect(form_, &BatchForm::changed, this, [this] {
        stoppedFor_.clear();
        outdatePlan();
    });
    connect(&session, &Session::opened, this, [this] {
        if (!isCancelling_) {
            cancel();
        }
    });
    showPlan();
}

void BatchPane::present(const Status& status) {
    if (!isRunning()) {
        form_->options().present(status);
        if (std::exchange(policy_, status.rules->policy) != policy_) {
            outdatePlan();
        }
        showPlan();
    }
}

void BatchPane::outdatePlan() {
    ++edition_;
    planIsCurrent_ = false;
    afterTyping_.start();
    showPlan();
}

void BatchPane::makePlan() {
    std::optional<BatchOrder> order;
    try {
        form_->pace();
        order = form_->order();
    } catch (const BadInput& error) {
        adopt(nullptr, error.what());
        return;
    }
    if (!order) {
        adopt(nullptr, {});
        return;
    }
    planning_.clear();
    planning_.start([this, order = *order, policy = policy_, edition = edition_] {
        BatchPlanPtr plan;
        QString problem;
        try {
            plan = planBatch(order, policy);
        } catch (const std::exception& error) {
            problem = error.what();
        }
        QMetaObject::invokeMethod(this, [this, plan, problem, edition] {
            if (edition == edition_) {
                adopt(plan, problem);
            }
        });
    });
}

void BatchPane::adopt(BatchPlanPtr plan, const QString& problem) {
    if (!plan || !plan_ || plan->order.resultsPath != plan_->order.resultsPath) {
        progress_->forgetRun();
    }
    plan_ = std::move(plan);
    planIsCurrent_ = true;
    results_ = plan_ ? plan_->earlier : BatchResults();
    problem_->report(problem.isEmpty() ? stoppedFor_ : problem);
    form_->offerResending(results_.count(RowStatus::Unanswered));
    showResults();
    showPlan();
}

void BatchPane::showResults() {
    table_->present(plan_, results_);
    progress_->showResults(results_);
}

void BatchPane::showPlan() {
    const bool isDue = planIsCurrent_ && plan_ && plan_->due > 0;
    form_->setEnabled(true);
    setCaption(go_, results_.unsent() < std::ssize(results_) ? tr("Resume") : tr("Start"));
    go_->setEnabled(isDue && !session_.profile().readOnly);
    QStringList notes{whoPays(session_.profile(), form_->options().user())};
    QString summary = planIsCurrent_ ? tr("Nothing to send yet") : tr("Estimating…");
    if (isDue && plan_->estimate) {
        const BatchEstimate& estimate = *plan_->estimate;
        summary = tr("%L1 to send · about %2, at most %3")
                      .arg(plan_->due)
                      .arg(Format::money(estimate.likely), Format::money(estimate.most));
        if (plan_->prompts.namesUsers) {
            notes.append(tr("Rows that name a user count against that one."));
        }
        if (!plan_->prompts.ignored.empty()) {
            notes.append(tr("Not sent: %1.").arg(stringList(plan_->prompts.ignored).join(", ").left(200)));
        }
        if (estimate.refused > 0) {
            notes.append(tr("The policy would refuse %L1 of them. %2")
                             .arg(estimate.refused)
                             .arg(text(estimate.firstRefusal)));
        }
    } else if (planIsCurrent_ && plan_) {
        summary = tr("Nothing is left to send. “Start afresh” sends it all again, into a new file.");
    }
    summary_->setText(summary);
    notes_->setText(notes.join(' '));
    setTone(notes_, isDue && plan_->estimate && plan_->estimate->refused > 0 ? Tone::Near : Tone::Plain);
}

void BatchPane::showRun(const BatchProgress& progress) {
    form_->setEnabled(false);
    setCaption(go_, isCancelling_ ? tr("Give them up") : tr("Cancel"));
    summary_->setText(
        isCancelling_ ? tr("Stopping once the calls in flight have ended (%L1)").arg(progress.inFlight)
                      : tr("Running for %1 · %L2 in flight · %L3 throttled so far")
                            .arg(Format::duration(std::chrono::floor<std::chrono::seconds>(progress.elapsed)))
                            .arg(progress.inFlight)
                            .arg(progress.throttled));
    const bool waits = !isCancelling_ && !progress.throttle.empty();
    notes_->setText(waits ? tr("Rows are waiting. %1").arg(text(progress.throttle))
                          : tr("Each result is written as it comes, to %1").arg(plan_->order.resultsPath));
    setTone(notes_, waits ? Tone::Near : Tone::Plain);
}

void BatchPane::start() {
    if (isRunning() || !go_->isEnabled()) {
        return;
    }
    isStarting_ = true;
    stoppedFor_.clear();
    problem_->report({});
    go_->setFocus();
    showRun({});
    session_.reachGateway(
        this,
        [this, edition = edition_](const ApiTarget& gateway) {
            if (edition == edition_) {
                isStarting_ = false;
                run_ = std::make_unique<BatchRun>(plan_, form_->pace(), gateway);
                progress_->begin();
                following_.start();
            }
        },
        [this, edition = edition_](const QString& reason) {
            if (edition == edition_) {
                stoppedFor_ = reason;
                cancel();
            }
        });
}

void BatchPane::cancel() {
    if (std::exchange(isStarting_, false)) {
        outdatePlan();
    } else if (run_) {
        std::exchange(isCancelling_, true) ? run_->abandon() : run_->cancel();
        follow();
    }
}

void BatchPane::follow() {
    const BatchProgress progress = run_->poll(results_);
    progress_->record(progress);
    if (progress.hasNewResults) {
        showResults();
    }
    if (progress.state != BatchProgress::State::Ended) {
        showRun(progress);
        return;
    }
    following_.stop();
    run_.reset();
    isCancelling_ = false;
    form_->offerResending(0); // Leave to pay again holds for one run.
    stoppedFor_ =
        progress.problem.empty() ? QString() : tr("The run has stopped. %1").arg(text(progress.problem));
    outdatePlan();
}

} // namespace headgate::ui
