#include "ui/shell/page.h"

#include "core/session/jobs.h"
#include "ui/tables/data_table.h"
#include "ui/widgets/format.h"

#include <QAction>
#include <QActionEvent>
#include <QStackedLayout>

namespace headgate::ui {

Page::Page(Session& session, const QString& name, const QString& title)
    : session_(session), title_(title), tools_(row({new Line("title", title), back_, nullptr}, 10)),
      stack_(new QStackedLayout) {
    setObjectName(name);
    tools_->addStrut(32);
    QVBoxLayout* layout = column(this, 0, 12);
    layout->setContentsMargins(20, 15, 20, 14);
    layout->addLayout(tools_);
    layout->addWidget(trouble_);
    layout->addWidget(alerts_);
    layout->addWidget(problem_);
    layout->addLayout(stack_, 1);

    QFrame* placeholder = frame("card");
    QVBoxLayout* message = column(placeholder, 24, 12);
    message->addStretch(2);
    for (QLabel* label : {heading_, detail_}) {
        label->setAlignment(Qt::AlignCenter);
        label->setFixedWidth(560);
        message->addLayout(row({nullptr, label, nullptr}));
    }
    message->addLayout(row({nullptr, action_, nullptr}));
    message->addStretch(3);
    stack_->addWidget(placeholder);

    auto* body = new QWidget;
    content_ = column(body, 0, 12);
    stack_->addWidget(body);

    back_->hide();
    connect(back_, &QPushButton::clicked, this, &Page::backRequested);
    connect(action_, &QPushButton::clicked, this, [this] { std::invoke(std::function(onAction_)); });
    connect(&session, &Session::opened, this, [this] { report({}); });
    connect(alerts_, &AlertStrip::subjectRequested, this, &Page::subjectRequested);
    connect(alerts_, &AlertStrip::limitsRequested, this, &Page::limitsRequested);
    connect(alerts_, &AlertStrip::checkupRequested, this, &Page::checkupRequested);
    connect(alerts_, &AlertStrip::callsRequested, this, &Page::callsRequested);
    connect(&session, &Session::updated, this, [this] {
        for (QAction* command : writingCommands_) {
            command->setEnabled(session_.status()->rules && !session_.profile().readOnly);
        }
    });
}

void Page::offerWayBack(const QString& title) {
    setCaption(back_, tr("Back to %1").arg(title));
    back_->setVisible(!title.isEmpty());
}

void Page::actionEvent(QActionEvent* event) {
    if (event->type() == QEvent::ActionAdded) {
        connect(event->action(), &QAction::triggered, this, &Page::wanted);
    }
}

QAction* Page::addCommand(const QString& caption, std::function<void()> action, Access access) {
    auto* command = new QAction(caption, this);
    addAction(command);
    connect(command, &QAction::triggered, this, std::move(action));
    if (access == Access::Writes) {
        writingCommands_.append(command);
        connect(command, &QAction::triggered, this, &Page::queryChanged); // A pause would hide what it does.
    }
    return command;
}

void Page::addTool(const QString& caption, QAction* command) {
    tools_->addWidget(button(caption, command));
}

void Page::addPause(QAction* pause) {
    pause_ = pause;
    QPushButton* tool = button(tr("Pause"), pause);
    tool->setCheckable(true);
    tool->setFixedWidth(102);
    tools_->addWidget(tool);
    connect(pause, &QAction::toggled, tool, [tool](bool paused) {
        tool->setChecked(paused);
        withIcon(tool, paused ? Icon::Resume : Icon::Pause)->setText(paused ? tr("Resume") : tr("Pause"));
    });
    // What is frozen cannot answer another question.
    connect(this, &Page::queryChanged, pause, [pause] { pause->setChecked(false); });
}

void Page::addTable(DataTable* table) {
    addAction(table->exportAction());
    addTool(tr("Export…"), table->exportAction());
    connect(table, &DataTable::exported, this, &Page::report);
}

QFrame* Page::tableCard(QWidget* table, QWidget* summary) {
    QFrame* card = frame("card");
    QVBoxLayout* layout = column(card, 8, 6);
    layout->addWidget(table, 1);
    if (summary != nullptr) {
        summary->setContentsMargins(10, 2, 10, 2);
        layout->addWidget(summary);
    }
    return card;
}

void Page::showPlaceholder(const QString& heading, const QString& detail, const QString& actionCaption,
                           std::function<void()> action) {
    heading_->setText(heading);
    detail_->setText(detail);
    setCaption(action_, actionCaption);
    action_->setVisible(!actionCaption.isEmpty());
    onAction_ = std::move(action);
    trouble_->hide();
    stack_->setCurrentIndex(0);
}

void Page::showWithoutWorkspace(bool hasContent) {
    const QString offer = session_.profile().readOnly ? QString() : tr("Create a workspace");
    const auto create = [this] {
        session_.start(
            job::createWorkspace(), this, [] {}, [this](const QString& reason) { report(reason); });
    };
    if (const std::optional<double> searched = session_.status()->watch.progress;
        searched && !hasContent && !needsWorkspace()) {
        showPlaceholder(tr("Looking for limiter keys…"),
                        tr("This Redis has no workspace “%1”. %2 of its keys have been searched.")
                            .arg(text(session_.profile().workspace), Format::percent(*searched)),
                        offer, create);
    } else if (hasContent) {
        trouble_->say(
            Tone::Plain,
            tr("These are another program's limiter keys. They hold no tokens or spend, and their limits are "
               "set in that program's code."),
            offer, create);
    } else {
        showPlaceholder(
            tr("This Redis has no workspace “%1”").arg(text(session_.profile().workspace)),
            tr("A workspace holds a policy, with its buckets and usage. Creating one writes the starter "
               "policy under keys of its own, and touches nothing else."),
            offer, create);
    }
}

void Page::refresh() {
    using State = Status::State;
    const StatusPtr status = session_.status();
    const bool hasContent = status->rules || (!needsWorkspace() && status->watch.hasKeys);
    const auto askConnection = [this] { Q_EMIT connectionRequested(); };
    alerts_->present(*status, showsAllAlerts());
    if (hasContent) {
        if (!canPause() || !pause_->isChecked()) {
            present(*status);
        }
        stack_->setCurrentIndex(1);
    }
    if (status->state == State::Live) {
        trouble_->hide();
    } else if (status->state == State::NoWorkspace) {
        showWithoutWorkspace(hasContent);
    } else if (status->state == State::Connecting) {
        showPlaceholder(
            session_.profile().way == Profile::Way::Demo ? tr("Starting the Demo…") : tr("Connecting…"), {});
    } else if (hasContent) {
        trouble_->say(Tone::Over,
                      tr("These figures are %1 old, and the console keeps trying. %2")
                          .arg(Format::duration(std::chrono::round<std::chrono::seconds>(status->age)),
                               text(status->problem)),
                      tr("Connection…"), askConnection);
    } else {
        showPlaceholder(status->state == State::Denied ? tr("Redis does not allow this")
                                                       : tr("Not connected"),
                        text(status->problem), tr("Connection…"), askConnection);
    }
}

} // namespace headgate::ui
