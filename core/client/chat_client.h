#pragma once

#include "core/client/chat_request.h"
#include "core/relay/event_stream.h"

#include <QObject>
#include <QPointer>

class QNetworkAccessManager;
class QNetworkReply;

namespace headgate {

/// What the caller's side knows of a finished call. Its cost is in the journal, under its id.
struct ChatResult {
    int status = 0; ///< 0 if no answer came.
    QString text;
    QString error; ///< Empty if all went well.
    bool wasStopped = false;
    std::string callId;
    std::string model;
    Duration waited{};
    bool reachedCap = false;
    std::optional<Duration> firstToken;
    Duration took{};

    // As they went over the wire, but for the key, and for the end of a very long reply.
    QByteArray rawRequest;
    QByteArray rawReply;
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
    void readChoice(const QJsonValue& choice, const char* field);
    QByteArray readBody();
    void finish();

    QNetworkAccessManager* network_;
    QPointer<QNetworkReply> reply_;
    EventSplitter events_;
    Stopwatch sinceSending_;
    ChatResult result_;
};

} // namespace headgate
