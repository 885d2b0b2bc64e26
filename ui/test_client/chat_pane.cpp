#include "ui/test_client/chat_pane.h"

namespace headgate::ui {

ChatPane::ChatPane(Session& session) : PromptPane(session, CallOptions::Use::Chat) {
    QHBoxLayout* sides = row({cardAround(transcript_), story_}, 12);
    sides->setStretch(0, 1);
    setLayout(sides);
    startOver();
    connect(&session, &Session::opened, this, &ChatPane::startOver);
}

void ChatPane::present(const Status& status) {
    PromptPane::present(status);
    const std::string named = status.rules->policy->modelKnownAs(options().model());
    if (const auto result = session().result<TestClientResult>()) {
        const Subject user = options().user();
        story_->showLimits(
            user, result->buckets.drawnOnBy(*status.rules->policy, user, named.empty() ? lastModel_ : named));
    }
}

void ChatPane::startOver() {
    stop();
    messages_.clear();
    lastModel_.clear();
    told_.clear();
    transcript_->reset();
    story_->showNote(tr("Send a prompt to see how it is routed, admitted and charged."));
    if (!promptBox()->document()->isEmpty()) {
        updateTrial();
    }
}

std::vector<ChatPrompt> ChatPane::callsFor(const ChatPrompt& prompt) const {
    std::vector<ChatPrompt> calls{prompt};
    calls.front().messages.insert(calls.front().messages.begin(), messages_.begin(), messages_.end());
    return calls;
}

void ChatPane::adopt(const QList<ReplyCard*>& cards) {
    ReplyCard* card = cards.first();
    promptBox()->clear();
    transcript_->addTurn(card->prompt().messages.back().text, card);
    card->addLink(tr("Story"), [this, card] { showStory(card); });
    showStory(card);
    connect(card, &ReplyCard::finished, this, [this, card] { finish(*card); });
    for (const auto news : {&ReplyCard::finished, &ReplyCard::lookedUp}) {
        connect(card, news, this, [this, card] {
            if (told_ == card) {
                showStory(card);
            }
        });
    }
}

void ChatPane::finish(const ReplyCard& card) {
    const ChatResult& result = *card.result();
    const ChatMessage& asked = card.prompt().messages.back();
    lastModel_ = result.model.empty() ? lastModel_ : result.model;
    if (!result.text.isEmpty()) {
        messages_.push_back(asked);
        messages_.push_back({false, result.text});
        updateTrial();
    } else if (promptBox()->document()->isEmpty()) { // Nothing came of it, so it can be sent again.
        promptBox()->insertPlainText(asked.text);
    }
}

void ChatPane::showStory(ReplyCard* card) {
    told_ = card;
    if (const std::optional<CallRecord>& call = card->record()) {
        lastModel_ = call->model;
        story_->showCall(*call, session().status()->rules);
    } else {
        story_->showNote(card->note());
    }
}

} // namespace headgate::ui
