#include "core/net/endpoint.h"

#include "core/base/error.h"

#include <QHostAddress>
#include <QUrl>

namespace headgate {
namespace {

constexpr std::uint16_t httpPort = 80;
constexpr std::uint16_t httpsPort = 443;

std::string bracketed(const std::string& host) {
    return !host.contains(':') ? host : "[" + host + "]";
}

} // namespace

Endpoint Endpoint::parse(const std::string& text) {
    const bool lonePort = !text.contains(':');
    const QUrl url(QString::fromStdString((lonePort ? "//127.0.0.1:" : "//") + text), QUrl::StrictMode);
    if (!url.isValid() || url.host().isEmpty() || url.port() < 0 || !url.path().isEmpty()) {
        throw BadInput("'{}' is not an address to listen on; write HOST:PORT, such as 127.0.0.1:8787.", text);
    }
    return {.host = url.host().toStdString(), .port = static_cast<std::uint16_t>(url.port())};
}

std::string Endpoint::text() const {
    return socketPath.empty() ? fmt::format("{}:{}", bracketed(host), port) : socketPath;
}

bool isIpAddress(const std::string& host) {
    return !QHostAddress(QString::fromStdString(host)).isNull();
}

BaseUrl BaseUrl::parse(const std::string& text) {
    const QUrl url(QString::fromStdString(text).trimmed(), QUrl::StrictMode);
    const bool tls = url.scheme() == "https";
    // The text is not repeated in these messages, because people paste keys into the wrong field.
    if (!url.isValid() || url.host().isEmpty() || (!tls && url.scheme() != "http")) {
        throw BadInput(
            "That is not an http:// or https:// address; write it like https://api.example.com/v1.");
    }
    if (!url.userInfo().isEmpty() || url.hasQuery() || url.hasFragment()) {
        throw BadInput("The address may not hold a user, a password or a query; give the key separately.");
    }
    const QString path = url.adjusted(QUrl::StripTrailingSlash).path(QUrl::FullyEncoded);
    for (const char* endpoint : {"/chat/completions", "/embeddings", "/responses", "/messages"}) {
        if (path.endsWith(endpoint)) {
            throw BadInput("The address ends where an SDK's base URL does; leave off {}.", endpoint);
        }
    }
    return {{url.host(QUrl::FullyEncoded).toStdString(),
             static_cast<std::uint16_t>(url.port(tls ? httpsPort : httpPort)), tls},
            path == "/" ? "" : path.toStdString()};
}

std::string BaseUrl::authority() const {
    return endpoint.port == (endpoint.tls ? httpsPort : httpPort) ? bracketed(endpoint.host)
                                                                  : endpoint.text();
}

std::string BaseUrl::text() const {
    return (endpoint.tls ? "https://" : "http://") + authority() + path;
}

} // namespace headgate
