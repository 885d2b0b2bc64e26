#pragma once

#include "core/client/chat_request.h"
#include "core/session/session.h"
#include "ui/widgets/parts.h"

#include <QTimer>

namespace headgate::ui {

/// The most that calls can cost, and whether they would go now. It asks again while it is on screen.
class TrialLine : public QLabel {
    Q_OBJECT

public:
    explicit TrialLine(Session& session);

    void setCalls(std::vector<ChatPrompt> calls);

private:
    void tryCalls();
    void say(Tone tone, const QString& words);

    Session& session_;
    std::vector<ChatPrompt> calls_;
    QTimer due_;
    int question_ = 0; ///< Tells a late answer that the prompt has changed.
};

} // namespace headgate::ui
