#pragma once

#include "core/policy/route.h"
#include "core/relay/event_stream.h"
#include "core/relay/upstream.h"

#include <QObject>
#include <QPointer>

class QNetworkAccessManager;
class QNetworkReply;

namespace headgate {

/// The user that the test client calls as, unless another is chosen.
constexpr std::string_view consoleUser = "console";

struct ChatMessage {
    bool fromUser = true;
    QString text;
};

struct ChatPrompt {
    std::string user{consoleUser};
    std::string model{autoModel};
    Priority priority = Priority::Normal;
    std::optional<TokenCount> maxTokens;
    std::optional<Money> maxCost;
    std::optional<Duration> maxWait;
    std::vector<ChatMessage> messages;
    std::string tag = "1"; ///< Under which the gateway reports the call's place in the queue.
};

/// What the caller's side knows of a finished call. Its cost is in the journal, under its id.
struct ChatResult {
    int status = 0; ///< 0 if no answer came.
    QString text;
    QString error; ///< Empty if all went well.
    bool wasStopped = false;
    std::string callId;
    std::string model;
    Duration waited{};
};

/// Sends streamed chat completions to a gateway, one at a time.
class ChatClient : public QObject {
    Q_OBJECT

public:
    explicit ChatClient(QObject* parent = nullptr);

    bool isBusy() const { return !reply_.isNull(); }
    void send(const ApiTarget& gateway, const ChatPrompt& prompt);
    void stop();

Q_SIGNALS:
    void textArrived(const QString& more);
    void finished(const headgate::ChatResult& result);

private:
    void readEvents();
    void conclude();

    QNetworkAccessManager* network_;
    QPointer<QNetworkReply> reply_;
    EventSplitter events_;
    ChatResult result_;
};

} // namespace headgate
