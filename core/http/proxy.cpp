#include "core/http/proxy.h"

#include "core/http/http.h"

#include <QHostAddress>
#include <QRegularExpression>
#include <QUrl>

#include <algorithm>

namespace headgate {
namespace {

/// Programs differ on the case of these names, so people set either.
QString setting(const QByteArray& name) {
    return qEnvironmentVariable(name.toLower(), qEnvironmentVariable(name)).trimmed();
}

bool covers(const QString& entry, const Endpoint& server) {
    static const QRegularExpression leadingWildcard(R"(^\*?\.)");
    const QString host = QString::fromStdString(server.host);
    if (const auto subnet = QHostAddress::parseSubnet(entry); !subnet.first.isNull()) {
        return QHostAddress(host).isInSubnet(subnet);
    }
    const QUrl named("//" + QString(entry).remove(leadingWildcard));
    return entry == "*" || (!named.host().isEmpty() && named.port(server.port) == server.port &&
                            (host == named.host() || host.endsWith('.' + named.host())));
}

} // namespace

bool isExemptFromProxy(const Endpoint& server, const std::string& noProxy) {
    static const QRegularExpression separators(R"([,\s]+)");
    return std::ranges::any_of(QString::fromStdString(noProxy).split(separators, Qt::SkipEmptyParts),
                               [&](const QString& entry) { return covers(entry, server); });
}

std::optional<Proxy> Proxy::fromEnvironment(const Endpoint& server) {
    const QString text = setting("HTTPS_PROXY");
    if (!server.tls || text.isEmpty() || isExemptFromProxy(server, setting("NO_PROXY").toStdString())) {
        return std::nullopt;
    }
    const QUrl url(text.contains("://") ? text : "http://" + text);
    if (url.scheme() != "http" || url.host().isEmpty()) { // It may hold a password, so it is not repeated.
        throw BadInput("HTTPS_PROXY must be like http://[user:password@]host:port; change it, or list the "
                       "relay in NO_PROXY.");
    }
    const QByteArray login = (url.userName() + ':' + url.password()).toUtf8();
    return Proxy{{url.host(QUrl::FullyEncoded).toStdString(), static_cast<std::uint16_t>(url.port(80))},
                 url.userInfo().isEmpty() ? "" : login.toBase64().toStdString()};
}

Task<Stream> Proxy::connect(Endpoint server, Duration timeout) const {
    std::optional<Stream> stream;
    try {
        stream.emplace(co_await Stream::connect(endpoint, timeout));
        const std::string request =
            fmt::format("CONNECT {0} HTTP/1.1\r\nhost: {0}\r\n{1}\r\n", server.text(),
                        credentials.empty() ? "" : "proxy-authorization: Basic " + credentials + "\r\n");
        co_await stream->write(request);
        HttpReader reader(*stream, HttpReader::Reads::Responses);
        if (const bool answered = co_await reader.readHead(); !answered) {
            throw NetError("it closed the connection");
        }
        if (const int status = reader.head().status; status / 100 != 2) {
            throw NetError("it answered {} {}", status, reasonPhrase(status));
        }
    } catch (const NetError& error) {
        throw NetError("the proxy at {} failed: {}", endpoint.text(), error.what());
    }
    co_await stream->startTls(server.host);
    co_return std::move(*stream);
}

} // namespace headgate
