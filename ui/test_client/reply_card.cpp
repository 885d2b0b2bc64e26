#include "ui/test_client/reply_card.h"

#include "core/session/jobs.h"
#include "ui/test_client/raw_dialog.h"
#include "ui/widgets/format.h"

#include <QUuid>

#include "ui/widgets/confirmation.h"
#include <algorithm>

namespace headgate::ui {

ReplyCard::ReplyCard(Session& session, ChatPrompt prompt) : session_(session), prompt_(std::move(prompt)) {
    setProperty("role", "well");
    reply_->setAccessibleName(tr("Reply"));
    links_->setLayout(row({nullptr}, 0));
    foot_->setStretch(0, 1);
    QVBoxLayout* parts = column(this, 14, 8);
    parts->addWidget(reply_);
    parts->addWidget(problem_);
    parts->addLayout(foot_);
    reply_->hide();
    links_->hide();
    addLink(tr("Copy"), [this] { copyToClipboard(this, reply_->source()); });
    addLink(tr("Raw"), [this] { showRaw(); });

    connect(client_, &ChatClient::finished, this, &ReplyCard::finish);
    connect(client_, &ChatClient::textArrived, this, [this](const QString& more) {
        footer_->hide();
        reply_->show();
        reply_->add(more);
    });
    prompt_.tag = QUuid::createUuid().toString(QUuid::Id128).toStdString();
    session.reachGateway(
        this,
        [this](const ApiTarget& gateway) {
            if (isBusy()) {
                client_->send(gateway, prompt_);
            }
        },
        [this](const QString& reason) {
            if (isBusy()) {
                finish({.error = reason});
            }
        });
}

void ReplyCard::addLink(const QString& caption, std::function<void()> action) {
    QPushButton* link = button(caption, "quiet");
    links_->layout()->addWidget(link);
    connect(link, &QPushButton::clicked, this, std::move(action));
}

void ReplyCard::makeCompact() {
    isCompact_ = true;
    foot_->setDirection(QBoxLayout::TopToBottom);
}

void ReplyCard::stop() {
    if (isBusy() && client_->isBusy()) {
        client_->stop();
    } else if (isBusy()) { // The gateway is still starting.
        finish({.wasStopped = true});
    }
}

void ReplyCard::showRaw() {
    if (result_) {
        showRawCall(this, result_->rawRequest, result_->rawReply);
    }
}

void ReplyCard::present(const std::vector<TicketReport>& places) {
    if (!isBusy() || !reply_->source().isEmpty()) {
        return;
    }
    const QString waited = Format::duration(waiting_.elapsed());
    const auto place = std::ranges::find(places, prompt_.tag, &TicketReport::tag);
    footer_->setText(place == places.end() ? tr("Waiting for the first token… %1").arg(waited)
                                           : tr("Number %1 in the queue for %2… %3")
                                                 .arg(place->callsAhead + 1)
                                                 .arg(text(place->limit), waited));
}

void ReplyCard::finish(const ChatResult& result) {
    result_ = result;
    std::exchange(client_, nullptr)->deleteLater(); // It has a thread, and a chat may be long.
    reply_->flush();
    problem_->report(result.error);
    setTone(this, result.error.isEmpty() ? Tone::Plain : Tone::Over);
    links_->show();
    showFacts();
    if (result.callId.empty()) {
        note_ = result.wasStopped ? tr("It was stopped before the gateway answered.")
                                  : tr("It was not admitted.");
    } else {
        const auto showRecord = [this](const std::optional<CallRecord>& call) {
            record_ = call;
            note_ = tr("The call is not in this workspace's journal; its gateway may use another Redis.");
            showFacts();
            Q_EMIT lookedUp();
        };
        session_.start(job::findCall(result.callId), this, showRecord,
                       [showRecord](const QString&) { showRecord({}); });
    }
    Q_EMIT finished();
}

void ReplyCard::showFacts() {
    QStringList facts{text(result_->model), result_->wasStopped ? tr("stopped") : QString(),
                      result_->waited > 0s ? tr("waited %1").arg(Format::duration(result_->waited))
                                           : QString()};
    if (record_ && record_->outcome != Outcome::Refused) {
        facts << tr("%1 in, %2 out")
                     .arg(Format::count(record_->usage.input), Format::count(record_->usage.output))
              << (isCompact_ ? QString() : Format::exactMoney(record_->cost));
    }
    if (record_ && record_->story.firstToken && !isCompact_) {
        facts << tr("first token %1").arg(Format::duration(*record_->story.firstToken));
    }
    facts << (result_->reachedCap ? tr("cut off at the output cap") : QString());
    facts.removeAll(QString());
    footer_->setText(facts.join(" · "));
    footer_->show();
}

} // namespace headgate::ui
