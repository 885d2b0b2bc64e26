#pragma once

#include "core/client/chat_client.h"
#include "ui/calls/call_story_panel.h"
#include "ui/shell/page.h"
#include "ui/test_client/transcript.h"

#include <QPlainTextEdit>

namespace headgate::ui {

/// Does it work, and what does it cost?
class TestClientPage : public Page {
    Q_OBJECT

public:
    explicit TestClientPage(Session& session);

    void describe(View& view) const override;

protected:
    void present(const Snapshot& snapshot) override;

private:
    QFrame* chatCard();
    std::string user() const;
    void startOver();
    void sendOrStop();
    void conclude(const ChatResult& result);
    void setBusy(bool busy);

    ChatClient client_;
    std::vector<ChatMessage> messages_;
    std::string lastModel_;
    std::string tag_; ///< By which its gateway reports the call's place in the queue.
    std::optional<Stopwatch> awaitingAnswer_;
    int turn_ = 0; ///< Tells a late look-up that the chat has moved on.
    bool busy_ = false;

    QComboBox* user_ = comboBox(tr("As user"));
    QComboBox* model_ = comboBox(tr("Model"));
    QComboBox* priority_ = comboBox(tr("Priority"), {tr("critical"), tr("normal"), tr("batch")});
    QLineEdit* maxCost_ = lineEdit(tr("Max cost"), tr("no ceiling"));
    Transcript* transcript_ = new Transcript;
    QPlainTextEdit* prompt_ = new QPlainTextEdit;
    Line* hint_ = new Line("note");
    QPushButton* send_ = button(tr("Send"), "primary");
    CallStoryPanel* story_ = new CallStoryPanel;
};

} // namespace headgate::ui
