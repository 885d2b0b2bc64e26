#pragma once

#include "core/client/chat_client.h"
#include "core/session/session.h"
#include "ui/test_client/markdown_view.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// One call, from its wait to its bill. Deleting the card stops the call.
class ReplyCard : public QFrame {
    Q_OBJECT

public:
    /// Sends the prompt.
    ReplyCard(Session& session, ChatPrompt prompt);

    void stop();
    bool isBusy() const { return !result_; }

    /// Shows how long it has waited, and for what.
    void present(const std::vector<TicketReport>& places);

    /// For a narrow place that shows the cost and the latency itself.
    void makeCompact();

    void showRaw();
    void addLink(const QString& caption, std::function<void()> action);

    const ChatPrompt& prompt() const { return prompt_; }
    const std::optional<ChatResult>& result() const { return result_; }
    const std::optional<CallRecord>& record() const { return record_; }

    /// Why there is no record.
    const QString& note() const { return note_; }

Q_SIGNALS:
    void finished();
    /// The journal has been searched for it.
    void lookedUp();

private:
    void finish(const ChatResult& result);
    void showFacts();

    Session& session_;
    ChatPrompt prompt_;
    ChatClient* client_ = new ChatClient(this);
    Stopwatch waiting_;
    std::optional<ChatResult> result_;
    std::optional<CallRecord> record_;
    bool isCompact_ = false;
    QString note_ = tr("The call is under way.");

    MarkdownView* reply_ = new MarkdownView;
    ProblemLabel* problem_ = new ProblemLabel;
    QLabel* footer_ = paragraph("note");
    QWidget* links_ = new QWidget;
    QHBoxLayout* foot_ = row({footer_, links_}, 4);
};

} // namespace headgate::ui
