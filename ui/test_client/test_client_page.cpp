#include "ui/test_client/test_client_page.h"

#include "ui/widgets/format.h"

#include <QAction>
#include <QShortcut>
#include <QUuid>

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::size_t mostUsersOffered = 200;

} // namespace

TestClientPage::TestClientPage(Session& session) : Page(session, "test-client", tr("Test client")) {
    auto* newChat = new QAction(tr("New chat"), this);
    newChat->setShortcut(QKeySequence::New);
    addAction(newChat);
    QPushButton* newChatButton = button(newChat->text());
    tools()->addWidget(newChatButton);
    QHBoxLayout* panes = row({chatCard(), story_}, 12);
    panes->setStretch(0, 1);
    content()->addLayout(panes, 1);
    startOver();

    connect(newChatButton, &QPushButton::clicked, newChat, &QAction::trigger);
    connect(newChat, &QAction::triggered, this, &TestClientPage::startOver);
    connect(&session, &Session::opened, this, &TestClientPage::startOver);
    connect(user_, &QComboBox::currentTextChanged, this, &Page::viewChanged);
    connect(send_, &QPushButton::clicked, this, &TestClientPage::sendOrStop);
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
        connect(new QShortcut(Qt::CTRL | key, this), &QShortcut::activated, this, [this] {
            if (!busy_) {
                send_->click();
            }
        });
    }
    connect(&client_, &ChatClient::finished, this, &TestClientPage::conclude);
    connect(&client_, &ChatClient::textArrived, this, [this](const QString& more) {
        awaitingAnswer_.reset();
        transcript_->showFooter({});
        transcript_->appendReply(more);
    });
}

QFrame* TestClientPage::chatCard() {
    user_->setEditable(true);
    priority_->setCurrentIndex(static_cast<int>(Priority::Normal));
    prompt_->setAccessibleName(tr("Prompt"));
    prompt_->setPlaceholderText(tr("Write a prompt. Ctrl+Enter sends it."));
    prompt_->setTabChangesFocus(true);
    prompt_->setFixedHeight(78);
    prompt_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    setFocusProxy(prompt_);

    QHBoxLayout* choices = row({}, 10);
    for (const auto& [field, share] : std::initializer_list<std::pair<QWidget*, int>>{
             {user_, 4}, {model_, 4}, {priority_, 3}, {maxCost_, 3}}) {
        choices->addLayout(captioned(field), share);
    }
    QFrame* card = frame("card");
    QVBoxLayout* layout = column(card, 16, 12);
    layout->addLayout(choices);
    layout->addWidget(transcript_, 1);
    layout->addWidget(prompt_);
    layout->addLayout(row({hint_, nullptr, send_}));
    return card;
}

std::string TestClientPage::user() const {
    const QString typed = user_->currentText().trimmed();
    return typed.isEmpty() ? std::string(consoleUser) : typed.toStdString();
}

void TestClientPage::describe(View& view) const {
    view.showsCharts = false;
    view.userInFocus = user();
}

void TestClientPage::present(const Snapshot& snapshot) {
    const Policy& policy = *snapshot.rules->policy;
    if (!user_->hasFocus()) {
        const std::vector<std::string_view> listed = policy.users.names();
        QStringList users = stringList(std::span(listed).first(std::min(listed.size(), mostUsersOffered))) +
                            stringList(snapshot.activeUsers);
        users.sort();
        users.prepend(text(consoleUser));
        users.removeDuplicates();
        setItems(user_, users);
    }
    setItems(model_, (policy.routes.empty() ? QStringList() : QStringList{text(autoModel)}) +
                         stringList(policy.tiers.names()) + stringList(policy.models.names()));
    const std::string named = policy.modelKnownAs(model_->currentText().toStdString());
    story_->showLimits(snapshot, user(), named.empty() ? lastModel_ : named);

    const Profile& profile = session().profile();
    send_->setEnabled(!profile.readOnly);
    if (profile.readOnly) {
        hint_->setText(tr("This connection is read-only, so nothing can be sent."));
    } else if (profile.isGateway) {
        hint_->setText(
            tr("Counts against the key's user or, with a service key, against %1.").arg(text(user())));
    } else {
        hint_->setText((profile.way == Profile::Way::Demo
                            ? tr("Counts against %1's limits. The relay is simulated.")
                            : tr("Counts against %1's limits, and costs real money."))
                           .arg(text(user())));
    }
    if (awaitingAnswer_) {
        const QString waited = Format::duration(awaitingAnswer_->elapsed());
        const auto place = std::ranges::find(snapshot.places, tag_, &QueuePlace::tag);
        transcript_->showFooter(place == snapshot.places.end()
                                    ? tr("Waiting for the first token… %1").arg(waited)
                                    : tr("Number %1 in the queue for %2… %3")
                                          .arg(place->callsAhead + 1)
                                          .arg(text(place->limit), waited));
    }
}

void TestClientPage::startOver() {
    client_.stop();
    ++turn_;
    setBusy(false);
    messages_.clear();
    lastModel_.clear();
    transcript_->reset();
    story_->showNote(tr("Send a prompt to see how it is routed, admitted and charged."));
}

void TestClientPage::setBusy(bool busy) {
    busy_ = busy;
    awaitingAnswer_ = busy ? std::optional(Stopwatch()) : std::nullopt;
    setCaption(send_, busy ? tr("Stop") : tr("Send"));
}

void TestClientPage::sendOrStop() {
    if (client_.isBusy()) {
        client_.stop();
        return;
    }
    if (busy_) { // The gateway is still starting.
        ++turn_;
        conclude({.wasStopped = true});
        return;
    }
    const QString typed = prompt_->toPlainText().trimmed();
    if (typed.isEmpty()) {
        prompt_->setFocus();
        return;
    }
    ChatPrompt prompt{.user = user(),
                      .model = model_->currentText().toStdString(),
                      .priority = static_cast<Priority>(priority_->currentIndex())};
    try {
        if (const QString ceiling = maxCost_->text().trimmed(); !ceiling.isEmpty()) {
            prompt.maxCost = Money::parse(ceiling.toStdString());
        }
        report({});
    } catch (const BadInput& error) {
        report(tr("Max cost: %1").arg(error.what()));
        return;
    }
    messages_.push_back({true, typed});
    prompt.messages = messages_;
    prompt.tag = tag_ = QUuid::createUuid().toString(QUuid::Id128).toStdString();
    prompt_->clear();
    transcript_->beginTurn(typed);
    story_->showNote(tr("The call is under way."));
    setBusy(true);
    const int turn = ++turn_;
    session().reachGateway(
        [this, turn, prompt](const ApiTarget& gateway) {
            if (turn == turn_) {
                client_.send(gateway, prompt);
            }
        },
        [this, turn](const QString& reason) {
            if (turn == turn_) {
                conclude({.error = reason});
            }
        });
}

void TestClientPage::conclude(const ChatResult& result) {
    setBusy(false);
    if (result.text.isEmpty()) {
        // Nothing came of it, so the prompt is given back to be sent again.
        if (prompt_->toPlainText().isEmpty()) {
            prompt_->setPlainText(messages_.back().text);
            prompt_->moveCursor(QTextCursor::End);
        }
        messages_.pop_back();
    } else {
        messages_.push_back({false, result.text});
    }
    lastModel_ = result.model.empty() ? lastModel_ : result.model;
    transcript_->showProblem(result.error);

    QStringList facts{text(result.model), result.wasStopped ? tr("stopped") : QString(),
                      result.waited > 0s ? tr("waited %1").arg(Format::duration(result.waited)) : QString()};
    facts.removeAll(QString());
    transcript_->showFooter(facts.join(" · "));
    if (result.callId.empty()) {
        story_->showNote(result.wasStopped ? tr("It was stopped before the gateway answered.")
                                           : tr("It was not admitted."));
        return;
    }
    session().findCall(
        result.callId, [this, facts, turn = turn_](const std::optional<CallRecord>& call) mutable {
            if (turn != turn_) {
                return;
            }
            if (!call) {
                story_->showNote(
                    tr("The call is not in this workspace's journal; its gateway may use another Redis."));
                return;
            }
            lastModel_ = call->model;
            story_->showCall(*call, session().snapshot()->rules);
            if (call->outcome != Outcome::Refused) {
                facts << tr("%1 in, %2 out")
                             .arg(Format::count(call->usage.input), Format::count(call->usage.output))
                      << Format::exactMoney(call->cost);
            }
            if (call->story.firstToken) {
                facts << tr("first token %1").arg(Format::duration(*call->story.firstToken));
            }
            transcript_->showFooter(facts.join(" · "));
        });
}

} // namespace headgate::ui
