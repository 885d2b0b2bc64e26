#pragma once

#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The messages of a chat, all as plain text.
class Transcript : public QScrollArea {
    Q_OBJECT

public:
    Transcript();

    void reset();

    /// Adds a prompt, and after it the reply that the other methods fill in.
    void beginTurn(const QString& prompt);
    void appendReply(const QString& more);
    void showProblem(const QString& problem);
    void showFooter(const QString& footer);

private:
    QVBoxLayout* layout_;
    QLabel* invitation_ = nullptr;
    QFrame* replyFrame_ = nullptr;
    QLabel* reply_ = nullptr;
    ProblemLabel* problem_ = nullptr;
    QLabel* footer_ = nullptr;
    bool followsEnd_ = true;
};

} // namespace headgate::ui
