#include "core/redis/address.h"

#include "core/base/error.h"

#include <QRegularExpression>
#include <QUrl>
#include <QUrlQuery>

namespace headgate {
namespace {

constexpr int redisPort = 6379;
constexpr int sentinelPort = 26379;
constexpr std::array tlsFileFields{std::pair("ca", &TlsFiles::authority),
                                   std::pair("cert", &TlsFiles::certificate),
                                   std::pair("key", &TlsFiles::key)};

int parseDatabase(const QString& text) {
    bool isNumber = true;
    const int database = text.isEmpty() ? 0 : text.toInt(&isNumber);
    if (!isNumber || database < 0) {
        throw BadInput("The Redis URL must end after its port, or with a database number such as /0; in a "
                       "password, write / as %2F.");
    }
    return database;
}

std::string percentEncoded(const std::string& text) {
    return QByteArray::fromStdString(text).toPercentEncoding("/").toStdString();
}

[[noreturn]] void refuseShape() {
    throw BadInput("The Redis URL is not well formed; write it like redis://:password@host:6379, with any "
                   "# / ? or % in the password percent-encoded.");
}

Endpoint endpointIn(const QUrl& url, Endpoint like, int usualPort) {
    if (!url.isValid() || url.host().isEmpty()) {
        refuseShape();
    }
    like.host = url.host(QUrl::FullyEncoded).toStdString();
    like.port = static_cast<std::uint16_t>(url.port(usualPort));
    return like;
}

Endpoint securityOf(const QUrl& url) {
    Endpoint endpoint{.tls = url.scheme().startsWith("rediss")};
    for (const auto& [field, file] : tlsFileFields) {
        endpoint.tlsFiles.*file = QUrlQuery(url).queryItemValue(field, QUrl::FullyDecoded).toStdString();
    }
    if (!endpoint.tls && endpoint.tlsFiles != TlsFiles()) {
        throw BadInput("The Redis URL names TLS files but does not ask for TLS; start it with rediss.");
    }
    return endpoint;
}

} // namespace

RedisAddress RedisAddress::parse(const std::string& url) {
    // A list of hosts is more than a URL can have, so all but the first are taken out.
    static const QRegularExpression hostList(R"(^(rediss?\+sentinel://(?:[^/]*@)?+[^/@,]+),([^/@]+))");
    QString text = QString::fromStdString(url).trimmed();
    const QStringList moreHosts = hostList.match(text).captured(2).split(',', Qt::SkipEmptyParts);
    const QUrl parsed(text.replace(hostList, R"(\1)"));
    const bool isUnix = parsed.scheme() == "unix";
    const bool hasSentinels = parsed.scheme() == "redis+sentinel" || parsed.scheme() == "rediss+sentinel";
    if (!isUnix && !hasSentinels && parsed.scheme() != "redis" && parsed.scheme() != "rediss") {
        throw BadInput(
            "A Redis URL starts with redis://, rediss://, unix:// or redis+sentinel://; write it like "
            "redis://:password@host:6379.");
    }
    if (!parsed.isValid() || parsed.hasFragment() || (isUnix && parsed.path().isEmpty())) {
        refuseShape();
    }
    RedisAddress address{securityOf(parsed), parsed.userName().toStdString(),
                         parsed.password().toStdString()};
    if (!parsed.userInfo().contains(':')) {
        std::swap(address.user, address.password); // As redis-cli reads redis://password@host.
    }
    if (isUnix) {
        address.endpoint.socketPath = parsed.path().toStdString();
        address.database = parseDatabase(QUrlQuery(parsed).queryItemValue("db"));
        return address;
    }
    address.endpoint = endpointIn(parsed, address.endpoint, hasSentinels ? sentinelPort : redisPort);
    address.database = parseDatabase(parsed.path().section('/', hasSentinels ? 2 : 1));
    if (hasSentinels) {
        address.masterName = parsed.path().section('/', 1, 1).toStdString();
        if (address.masterName.empty()) {
            throw BadInput(
                "The Redis URL lacks the master's name; write it like redis+sentinel://host:26379/mymaster.");
        }
    }
    for (const QString& host : moreHosts) {
        address.moreSentinels.push_back(
            endpointIn(QUrl("//" + host.trimmed()), address.endpoint, sentinelPort));
    }
    return address;
}

std::string RedisAddress::where() const {
    std::string hosts = endpoint.text();
    for (const Endpoint& sentinel : moreSentinels) {
        hosts += ',' + sentinel.text();
    }
    return masterName.empty() ? hosts : hosts + '/' + percentEncoded(masterName);
}

std::string RedisAddress::text() const {
    const std::string login =
        user.empty() ? "" : QByteArray::fromStdString(user).toPercentEncoding().toStdString() + ":@";
    if (!endpoint.socketPath.empty()) {
        return fmt::format("unix://{}{}{}", login, where(),
                           database == 0 ? "" : fmt::format("?db={}", database));
    }
    std::string query;
    for (const auto& [field, file] : tlsFileFields) {
        if (const std::string& path = endpoint.tlsFiles.*file; !path.empty()) {
            query += fmt::format("{}{}={}", query.empty() ? '?' : '&', field, percentEncoded(path));
        }
    }
    return fmt::format("{}{}://{}{}{}{}", endpoint.tls ? "rediss" : "redis",
                       masterName.empty() ? "" : "+sentinel", login, where(),
                       database == 0 ? "" : fmt::format("/{}", database), query);
}

} // namespace headgate
