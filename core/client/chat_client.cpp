#include "core/client/chat_client.h"

#include "core/relay/upstream.h"
#include <QHostAddress>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QNetworkAccessManager>
#include <QNetworkProxy>
#include <QNetworkReply>

namespace headgate {
namespace {

constexpr qsizetype longestRawReply = qsizetype{1} << 20U;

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

QNetworkRequest requestFor(const ApiTarget& gateway, const ChatPrompt& prompt) {
    QNetworkRequest request(QUrl(QString::fromStdString(gateway.url.text() + "/chat/completions")));
    request.setAttribute(QNetworkRequest::RedirectPolicyAttribute, QNetworkRequest::ManualRedirectPolicy);
    request.setAttribute(QNetworkRequest::DoNotBufferUploadDataAttribute, true);
    request.setRawHeader("content-type", "application/json");
    request.setRawHeader("authorization", QByteArray::fromStdString("Bearer " + gateway.key));
    prompt.headers().forEach([&](QByteArrayView name, QByteArrayView value) {
        request.setRawHeader(name.toByteArray(), value.toByteArray());
    });
    return request;
}

QByteArray headOf(const QNetworkRequest& request) {
    QByteArray head = "POST " + request.url().toEncoded() + '\n';
    for (const QByteArray& name : request.rawHeaderList()) {
        head +=
            name.toLower() + ": " + (name == "authorization" ? "Bearer …" : request.rawHeader(name)) + '\n';
    }
    return head + '\n';
}

QByteArray headOf(const QNetworkReply& reply, int status) {
    QByteArray head = "HTTP " + QByteArray::number(status) + '\n';
    for (const auto& [name, value] : reply.rawHeaderPairs()) {
        head += name.toLower() + ": " + value + '\n';
    }
    return head + '\n';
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
    sinceSending_ = {};

    const QByteArray json = QByteArray::fromStdString(prompt.body());
    QNetworkRequest request = requestFor(gateway, prompt);
    request.setHeader(QNetworkRequest::ContentLengthHeader, json.size());
    result_.rawRequest = headOf(request) + json;
    auto* body = new OneShotBody(json);
    reply_ = network_->post(request, body);
    body->setParent(reply_);
    connect(reply_, &QNetworkReply::readyRead, this, &ChatClient::readEvents);
    connect(reply_, &QNetworkReply::finished, this, &ChatClient::finish);
}

void ChatClient::stop() {
    if (isBusy()) {
        result_.wasStopped = true;
        reply_->abort();
    }
}

QByteArray ChatClient::readBody() {
    QByteArray bytes = reply_->readAll();
    if (const qsizetype room = longestRawReply - result_.rawReply.size(); room > 0) {
        result_.rawReply += bytes.left(room) + (bytes.size() >= room ? "\n…" : "");
    }
    return bytes;
}

void ChatClient::readChoice(const QJsonValue& choice, const char* field) {
    result_.reachedCap = result_.reachedCap || choice["finish_reason"] == "length";
    if (const QString more = choice[field]["content"].toString(); !more.isEmpty()) {
        result_.firstToken = result_.firstToken.value_or(sinceSending_.elapsed());
        result_.text += more;
        Q_EMIT textArrived(more);
    }
}

void ChatClient::readEvents() {
    if (!isEventStream(*reply_)) {
        return;
    }
    try {
        events_.feed(readBody().toStdString());
    } catch (const Error& error) {
        result_.error = tr("The reply cannot be read: %1.").arg(error.what());
        reply_->abort();
        return;
    }
    while (const auto event = events_.next()) {
        const QJsonDocument chunk = QJsonDocument::fromJson(QByteArray::fromStdString(event->data));
        readChoice(chunk["choices"][0], "delta");
        if (const QString error = errorIn(chunk); !error.isEmpty()) {
            result_.error = error;
        }
    }
}

void ChatClient::finish() {
    if (!isEventStream(*reply_) && reply_->isOpen()) { // An error, or a relay that does not stream.
        const QJsonDocument body = QJsonDocument::fromJson(readBody());
        result_.error = errorIn(body);
        readChoice(body["choices"][0], "message");
    }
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
    result_.took = sinceSending_.elapsed();
    if (result_.status > 0) {
        result_.rawReply.prepend(headOf(*reply, result_.status));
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
