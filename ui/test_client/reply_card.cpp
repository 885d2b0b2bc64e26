#include "ui/test_client/reply_card.h"

#include "ui/test_client/raw_dialog.h"
#include "ui/widgets/format.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QUuid>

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
    addLink(tr("Copy"), [this] { QGuiApplication::clipboard()->setText(reply_->source()); });
    addLink(tr("Raw"), [this] { showRaw(); });

    connect(client_, &ChatClient::finished, this, &ReplyCard::conclude);
    connect(client_, &ChatClient::textArrived, this, [this](const QString& more) {
        footer_->hide();
        reply_->show();
        reply_->add(more);
    });
    prompt_.tag = QUuid::createUuid().toString(QUuid::Id128).toStdString();
    const auto isWanted = [card = QPointer(this)] { return card && card->isBusy(); };
    session.reachGateway(
        [this, isWanted](const ApiTarget& gateway) {
            if (isWanted()) {
                client_->send(gateway, prompt_);
            }
        },
        [this, isWanted](const QString& reason) {
            if (isWanted()) {
                conclude({.error = reason});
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
        conclude({.wasStopped = true});
    }
}

void ReplyCard::showRaw() {
    if (result_) {
        showRawCall(this, result_->rawRequest, result_->rawReply);
    }
}

void ReplyCard::present(const Snapshot& snapshot) {
    if (!isBusy() || !reply_->source().isEmpty()) {
        return;
    }
    const QString waited = Format::duration(waiting_.elapsed());
    const auto place = std::ranges::find(snapshot.places, prompt_.tag, &QueuePlace::tag);
    footer_->setText(place == snapshot.places.end() ? tr("Waiting for the first token… %1").arg(waited)
                                                    : tr("Number %1 in the queue for %2… %3")
                                                          .arg(place->callsAhead + 1)
                                                          .arg(text(place->limit), waited));
}

void ReplyCard::conclude(const ChatResult& result) {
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
        session_.findCall(result.callId, [this,
                                          alive = QPointer(this)](const std::optional<CallRecord>& call) {
            if (alive) {
                record_ = call;
                note_ = tr("The call is not in this workspace's journal; its gateway may use another Redis.");
                showFacts();
                Q_EMIT lookedUp();
            }
        });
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
