#pragma once

#include "ui/calls/call_story_panel.h"
#include "ui/test_client/prompt_pane.h"
#include "ui/test_client/transcript.h"

namespace headgate::ui {

/// A conversation, beside the story of one of its calls.
class ChatPane : public PromptPane {
    Q_OBJECT

public:
    explicit ChatPane(Session& session);

    void present(const Status& status) override;
    void startOver();

protected:
    std::vector<ChatPrompt> callsFor(const ChatPrompt& prompt) const override;
    void adopt(const QList<ReplyCard*>& cards) override;

private:
    void finish(const ReplyCard& card);
    void showStory(ReplyCard* card);

    std::vector<ChatMessage> messages_; ///< The turns that were answered.
    std::string lastModel_;
    QPointer<ReplyCard> told_;
    Transcript* transcript_ = new Transcript;
    CallStoryPanel* story_ = new CallStoryPanel;
};

} // namespace headgate::ui
