#include "ui/test_client/prompt_pane.h"

#include "ui/test_client/saved_prompts_dialog.h"

#include <QShortcut>

#include "ui/widgets/confirmation.h"
#include <algorithm>

namespace headgate::ui {

PromptPane::PromptPane(Session& session, CallOptions::Use use)
    : session_(session), options_(new CallOptions(use)), trial_(new TrialLine(session)) {
    setFocusProxy(prompt_);
    connect(send_, &QPushButton::clicked, this, [this] { isBusy() ? stop() : send(); });
    connect(curl_, &QPushButton::clicked, this, &PromptPane::copyAsCurl);
    connect(prompt_, &QPlainTextEdit::textChanged, this, &PromptPane::updateTrial);
    connect(options_, &CallOptions::changed, this, &PromptPane::updateTrial);
    connect(&session, &Session::opened, this, &PromptPane::stop);
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
        connect(new QShortcut(Qt::CTRL | key, this), &QShortcut::activated, this, &PromptPane::send);
    }
}

QFrame* PromptPane::cardAround(QWidget* middle) {
    QPushButton* saved = button(tr("Saved…"));
    connect(saved, &QPushButton::clicked, this, &PromptPane::openSavedPrompts);
    auto* notes = new QVBoxLayout;
    notes->setSpacing(1);
    notes->addWidget(trial_);
    notes->addWidget(payer_);
    QHBoxLayout* foot = row({saved, curl_, send_});
    foot->insertLayout(0, notes, 1);

    QFrame* card = frame("card");
    QVBoxLayout* layout = column(card, 16, 12);
    layout->addWidget(options_);
    layout->addWidget(middle, 1);
    layout->addWidget(problem_);
    layout->addWidget(prompt_);
    layout->addLayout(foot);
    return card;
}

void PromptPane::present(const Status& status) {
    options_->present(status);
    send_->setEnabled(!session_.profile().readOnly);
    payer_->setText(whoPays(session_.profile(), options_->user()));
    const auto result = session_.result<TestClientResult>();
    for (ReplyCard* card : std::as_const(latest_)) {
        if (card != nullptr && result) {
            card->present(result->places);
        }
    }
}

std::vector<ChatPrompt> PromptPane::calls() const {
    ChatPrompt prompt = options_->prompt();
    prompt.messages = {{true, typed()}};
    return typed().isEmpty() ? std::vector<ChatPrompt>() : callsFor(prompt);
}

void PromptPane::updateTrial() {
    setCaption(curl_, tr("Copy as curl"));
    try {
        trial_->setCalls(calls());
        problem_->report({});
    } catch (const BadInput& error) {
        trial_->setCalls({});
        problem_->report(error.what());
    }
}

bool PromptPane::isBusy() const {
    return std::ranges::any_of(latest_,
                               [](const ReplyCard* card) { return card != nullptr && card->isBusy(); });
}

void PromptPane::showBusy() {
    setCaption(send_, isBusy() ? tr("Stop") : tr("Send"));
}

void PromptPane::send() {
    prompt_->setFocus();
    if (isBusy() || !send_->isEnabled() || !problem_->isHidden() || typed().isEmpty()) {
        return;
    }
    QList<ReplyCard*> cards;
    latest_.clear();
    for (const ChatPrompt& call : calls()) {
        cards.append(new ReplyCard(session_, call));
        latest_.append(cards.last());
        connect(cards.last(), &ReplyCard::finished, this, &PromptPane::showBusy);
    }
    adopt(cards);
    showBusy();
}

void PromptPane::stop() {
    for (ReplyCard* card : std::as_const(latest_)) {
        if (card != nullptr) {
            card->stop();
        }
    }
}

void PromptPane::showRaw() {
    if (ReplyCard* card = latest_.value(0)) {
        card->showRaw();
    }
}

void PromptPane::copyAsCurl() {
    std::vector<ChatPrompt> wanted = problem_->isHidden() ? calls() : std::vector<ChatPrompt>();
    if (const ReplyCard* card = latest_.value(0); card != nullptr && typed().isEmpty()) {
        wanted.push_back(card->prompt());
    }
    if (wanted.empty()) {
        prompt_->setFocus();
        return;
    }
    // The console's own gateway takes a key that nobody else has, so the command is for the usual one.
    const std::string url = session_.profile().gatewayUrl();
    std::vector<std::string> commands;
    for (const ChatPrompt& call : wanted) {
        commands.push_back(call.asCurl(url));
    }
    copyToClipboard(this, QString::fromStdString(joined(commands, "\n\n")));
    curl_->setMinimumWidth(curl_->width());
    setCaption(curl_, tr("Copied"));
    QTimer::singleShot(2s, this, [this] { setCaption(curl_, tr("Copy as curl")); });
}

void PromptPane::openSavedPrompts() {
    QVariantMap current = options_->parameters();
    const ReplyCard* card = latest_.value(0);
    current["prompt"] = typed().isEmpty() && card != nullptr ? card->prompt().messages.back().text : typed();
    auto* dialog = new SavedPromptsDialog(this, current);
    connect(dialog, &SavedPromptsDialog::chosen, this, [this](const QVariantMap& saved) {
        options_->setParameters(saved);
        prompt_->selectAll(); // So that it can be undone.
        prompt_->insertPlainText(saved["prompt"].toString());
        prompt_->setFocus();
    });
    dialog->open();
}

} // namespace headgate::ui
