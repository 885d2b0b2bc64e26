#pragma once

#include "ui/test_client/call_options.h"
#include "ui/test_client/reply_card.h"
#include "ui/test_client/trial_line.h"

namespace headgate::ui {

/// What chatting and comparing share: the options, the prompt, and the calls that are under way.
class PromptPane : public QWidget {
    Q_OBJECT

public:
    virtual void present(const Status& status);
    const CallOptions& options() const { return *options_; }

    void send();
    void stop();
    void copyAsCurl();
    void openSavedPrompts();

    /// Of the latest call.
    void showRaw();

protected:
    PromptPane(Session& session, CallOptions::Use use);

    /// The card that has `middle` between the options and the prompt.
    QFrame* cardAround(QWidget* middle);

    /// The calls that sending makes of `prompt`, whose only message is what was typed.
    virtual std::vector<ChatPrompt> callsFor(const ChatPrompt& prompt) const = 0;

    /// Shows the calls that have just been sent.
    virtual void adopt(const QList<ReplyCard*>& cards) = 0;

    bool isBusy() const;
    void updateTrial();

    Session& session() const { return session_; }
    QPlainTextEdit* promptBox() const { return prompt_; }

private:
    QString typed() const { return prompt_->toPlainText().trimmed(); }

    /// Empty if nothing is typed. Throws BadInput.
    std::vector<ChatPrompt> calls() const;
    void showBusy();

    Session& session_;
    CallOptions* options_;
    QList<QPointer<ReplyCard>> latest_;
    QPlainTextEdit* prompt_ = textBox(tr("Prompt"), tr("Write a prompt. Ctrl+Enter sends it."), 78);
    ProblemLabel* problem_ = new ProblemLabel;
    TrialLine* trial_;
    Line* payer_ = new Line("note");
    QPushButton* curl_ = withIcon(button(tr("Copy as curl")), Icon::Copy);
    QPushButton* send_ = button(tr("Send"), "primary");
};

} // namespace headgate::ui
