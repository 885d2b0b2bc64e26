#include "core/client/chat_client.h"

#include "core/policy/decimal.h"

#include <QHostAddress>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QNetworkAccessManager>
#include <QNetworkProxy>
#include <QNetworkReply>

namespace headgate {
namespace {

/// A body that can be read only once. Qt sends a POST again when the connection closes before an answer,
/// which could be billed twice; with this it cannot.
class OneShotBody : public QIODevice {
public:
    explicit OneShotBody(QByteArray bytes) : bytes_(std::move(bytes)) { QIODevice::open(ReadOnly); }

    bool isSequential() const override { return true; }
    qint64 bytesAvailable() const override { return bytes_.size() + QIODevice::bytesAvailable(); }

protected:
    qint64 readData(char* data, qint64 most) override {
        const qint64 count = std::min<qint64>(most, bytes_.size());
        std::copy_n(bytes_.constData(), count, data);
        bytes_.remove(0, count);
        return count > 0 ? count : -1;
    }
    qint64 writeData(const char* /*data*/, qint64 /*size*/) override { return -1; }

private:
    QByteArray bytes_;
};

QByteArray bodyOf(const ChatPrompt& prompt) {
    QJsonArray messages;
    for (const ChatMessage& message : prompt.messages) {
        messages.append(
            QJsonObject{{"role", message.fromUser ? "user" : "assistant"}, {"content", message.text}});
    }
    QJsonObject body{
        {"model", QString::fromStdString(prompt.model)}, {"messages", messages}, {"stream", true}};
    if (prompt.maxTokens) {
        body["max_tokens"] = static_cast<qint64>(*prompt.maxTokens);
    }
    return QJsonDocument(body).toJson(QJsonDocument::Compact);
}

QNetworkRequest requestFor(const ApiTarget& gateway, const ChatPrompt& prompt) {
    QNetworkRequest request(QUrl(QString::fromStdString(gateway.url.text() + "/chat/completions")));
    request.setAttribute(QNetworkRequest::RedirectPolicyAttribute, QNetworkRequest::ManualRedirectPolicy);
    request.setAttribute(QNetworkRequest::DoNotBufferUploadDataAttribute, true);
    const auto set = [&](const char* name, const std::string& value) {
        request.setRawHeader(name, QByteArray::fromStdString(value));
    };
    set("content-type", "application/json");
    set("authorization", "Bearer " + gateway.key);
    set("x-headgate-test", prompt.tag);
    set("x-headgate-user", QByteArray::fromStdString(prompt.user).toPercentEncoding().toStdString());
    set("x-priority", priorityWords[prompt.priority]);
    if (prompt.maxCost) {
        set("x-headgate-max-cost", prompt.maxCost->decimal());
    }
    if (prompt.maxWait) {
        set("x-headgate-max-wait", decimalText(prompt.maxWait->count(), 6));
    }
    return request;
}

QString errorIn(const QJsonDocument& document) {
    const QJsonValue error = document["error"];
    return error.isString() ? error.toString() : error["message"].toString();
}

bool isEventStream(const QNetworkReply& reply) {
    return reply.rawHeader("content-type").startsWith("text/event-stream");
}

} // namespace

ChatClient::ChatClient(QObject* parent) : QObject(parent), network_(new QNetworkAccessManager(this)) {}

void ChatClient::send(const ApiTarget& gateway, const ChatPrompt& prompt) {
    const QString host = QString::fromStdString(gateway.url.endpoint.host);
    const bool isLocal = host == "localhost" || QHostAddress(host).isLoopback();
    network_->setProxy(isLocal ? QNetworkProxy::NoProxy : QNetworkProxy::DefaultProxy);
    network_->clearConnectionCache(); // A call cannot be sent again, so it must not meet a stale connection.
    events_ = {};
    result_ = {};

    const QByteArray json = bodyOf(prompt);
    QNetworkRequest request = requestFor(gateway, prompt);
    request.setHeader(QNetworkRequest::ContentLengthHeader, json.size());
    auto* body = new OneShotBody(json);
    reply_ = network_->post(request, body);
    body->setParent(reply_);
    connect(reply_, &QNetworkReply::readyRead, this, &ChatClient::readEvents);
    connect(reply_, &QNetworkReply::finished, this, &ChatClient::conclude);
}

void ChatClient::stop() {
    if (isBusy()) {
        result_.wasStopped = true;
        reply_->abort();
    }
}

void ChatClient::readEvents() {
    if (!isEventStream(*reply_)) {
        return;
    }
    try {
        events_.feed(reply_->readAll().toStdString());
    } catch (const Error& error) {
        result_.error = tr("The reply cannot be read: %1.").arg(error.what());
        reply_->abort();
        return;
    }
    QString more;
    while (const auto event = events_.next()) {
        const QJsonDocument chunk = QJsonDocument::fromJson(QByteArray::fromStdString(event->data));
        more += chunk["choices"][0]["delta"]["content"].toString();
        if (const QString error = errorIn(chunk); !error.isEmpty()) {
            result_.error = error;
        }
    }
    if (!more.isEmpty()) {
        result_.text += more;
        Q_EMIT textArrived(more);
    }
}

void ChatClient::conclude() {
    QNetworkReply* const reply = std::exchange(reply_, nullptr);
    reply->disconnect(this);
    reply->deleteLater();
    const auto header = [&](const char* name) {
        return QByteArray::fromPercentEncoding(reply->rawHeader(name));
    };
    result_.status = reply->attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
    result_.callId = header("x-headgate-call-id").toStdString();
    result_.model = header("x-headgate-model").toStdString();
    result_.waited = header("x-headgate-wait-ms").toInt() * 1ms;
    if (!isEventStream(*reply) && reply->isOpen()) { // An error, or a relay that does not stream.
        const QJsonDocument body = QJsonDocument::fromJson(reply->readAll());
        result_.error = errorIn(body);
        result_.text = body["choices"][0]["message"]["content"].toString();
        if (!result_.text.isEmpty()) {
            Q_EMIT textArrived(result_.text);
        }
    }
    if (result_.error.isEmpty() && !result_.wasStopped) {
        if (result_.status >= 300) {
            result_.error = tr("The answer was HTTP %1, with no message.").arg(result_.status);
        } else if (reply->error() != QNetworkReply::NoError) {
            result_.error = tr("The gateway at %1 did not answer in full (%2); check that it is running.")
                                .arg(reply->url().authority(), reply->errorString());
        }
    }
    Q_EMIT finished(result_);
}

} // namespace headgate
