#include "ui/test_client/test_client_page.h"

#include "ui/test_client/batch_pane.h"
#include "ui/test_client/chat_pane.h"
#include "ui/test_client/compare_pane.h"

#include <QAction>
#include <QStackedWidget>

namespace headgate::ui {

TestClientPage::TestClientPage(Session& session)
    : Page(session, "test-client", tr("Test client")), chat_(new ChatPane(session)),
      compare_(new ComparePane(session)), batch_(new BatchPane(session)),
      choice_(new Segments({tr("Chat"), tr("Compare models"), tr("Batch")})), panes_(new QStackedWidget) {
    panes_->addWidget(chat_);
    panes_->addWidget(compare_);
    panes_->addWidget(batch_);
    content()->addWidget(panes_, 1);
    setFocusProxy(chat_);
    addCommands();
    tools()->addWidget(choice_);
    connect(choice_, &Segments::chosen, this, [this](int index) { showPane(panes_->widget(index)); });
    connect(&chat_->options(), &CallOptions::changed, this, &Page::queryChanged);
    connect(&batch_->table(), &DataTable::exported, this, &TestClientPage::report);
}

void TestClientPage::addCommands() {
    const auto addPromptCommand = [this](const QString& caption, void (PromptPane::*action)()) {
        addCommand(caption, [this, action] {
            PromptPane* pane =
                panes_->currentWidget() == compare_ ? static_cast<PromptPane*>(compare_) : chat_;
            showPane(pane);
            (pane->*action)();
        });
    };
    QAction* newChat = addCommandOf(chat_, tr("New chat"), [this] { chat_->startOver(); });
    newChat->setShortcut(QKeySequence::New);
    addPaneTool(chat_, newChat->text(), newChat);
    addPromptCommand(tr("Send the prompt"), &PromptPane::send);
    addPromptCommand(tr("Stop the reply"), &PromptPane::stop);
    addPromptCommand(tr("Copy the prompt as curl"), &PromptPane::copyAsCurl);
    addPromptCommand(tr("Show the raw request and reply…"), &PromptPane::showRaw);
    addPromptCommand(tr("Saved prompts…"), &PromptPane::openSavedPrompts);
    addPaneTool(compare_, tr("Add a model"),
                addCommandOf(compare_, tr("Add a model to compare"), [this] { compare_->addModel(); }));
    addCommandOf(batch_, tr("Choose a batch of prompts…"), [this] {
        if (!isRunningBatch()) {
            batch_->form().chooseFile();
        }
    });
    addCommandOf(batch_, tr("Start or resume the batch"), [this] { batch_->start(); });
    addCommandOf(batch_, tr("Cancel the batch"), [this] { batch_->cancel(); });
    addAction(batch_->table().exportAction());
    addPaneTool(batch_, tr("Export…"), batch_->table().exportAction());
}

QAction* TestClientPage::addCommandOf(QWidget* pane, const QString& caption, std::function<void()> action) {
    return addCommand(caption, [this, pane, action = std::move(action)] {
        showPane(pane);
        action();
    });
}

void TestClientPage::addPaneTool(QWidget* pane, const QString& caption, QAction* command) {
    addTool(caption, command);
    QWidget* tool = tools()->itemAt(tools()->count() - 1)->widget();
    const auto follow = [this, tool, pane] { tool->setVisible(panes_->currentWidget() == pane); };
    follow();
    connect(panes_, &QStackedWidget::currentChanged, tool, follow);
}

void TestClientPage::showPane(QWidget* pane) {
    panes_->setCurrentWidget(pane);
    choice_->setCurrent(panes_->currentIndex());
    setFocusProxy(pane);
    refresh();
}

bool TestClientPage::isRunningBatch() const {
    return batch_->isRunning();
}

PageQuery TestClientPage::query() const {
    return TestClientQuery{chat_->options().user().qualifiedName()};
}

void TestClientPage::present(const Status& status) {
    if (auto* pane = qobject_cast<PromptPane*>(panes_->currentWidget())) {
        pane->present(status);
    } else {
        batch_->present(status);
    }
}

} // namespace headgate::ui
