#pragma once

#include "ui/shell/page.h"

class QStackedWidget;

namespace headgate::ui {

class BatchPane;
class ChatPane;
class ComparePane;
class PromptPane;
class Segments;

/// Does it work, and what does it cost?
class TestClientPage : public Page {
    Q_OBJECT

public:
    explicit TestClientPage(Session& session);

    PageQuery query() const override;
    bool isRunningBatch() const;

protected:
    void present(const Status& status) override;

private:
    void addCommands();

    /// A command of one pane, which it brings forward.
    QAction* addCommandOf(QWidget* pane, const QString& caption, std::function<void()> action);
    void addPaneTool(QWidget* pane, const QString& caption, QAction* command);
    void showPane(QWidget* pane);

    ChatPane* chat_;
    ComparePane* compare_;
    BatchPane* batch_;
    Segments* choice_;
    QStackedWidget* panes_;
};

} // namespace headgate::ui
