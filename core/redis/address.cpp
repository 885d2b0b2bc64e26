#include "core/redis/address.h"

#include "core/policy/error.h"

#include <QUrl>
#include <QUrlQuery>

namespace headgate {
namespace {

constexpr int redisPort = 6379;

int parseDatabase(const QString& text) {
    bool isNumber = true;
    const int database = text.isEmpty() ? 0 : text.toInt(&isNumber);
    if (!isNumber || database < 0) {
        throw BadInput("The Redis URL must end after its port, or with a database number such as /0; in a "
                       "password, write / as %2F.");
    }
    return database;
}

} // namespace

RedisAddress RedisAddress::parse(const std::string& url) {
    const QUrl parsed(QString::fromStdString(url).trimmed());
    const bool isUnix = parsed.scheme() == "unix";
    if (!isUnix && parsed.scheme() != "redis" && parsed.scheme() != "rediss") {
        throw BadInput("A Redis URL starts with redis://, rediss:// or unix://; write it like "
                       "redis://:password@host:6379.");
    }
    if (!parsed.isValid() || parsed.hasFragment() || (isUnix ? parsed.path() : parsed.host()).isEmpty()) {
        throw BadInput(
            "The Redis URL is not well formed; write it like redis://:password@host:6379, with any "
            "# / ? or % in the password percent-encoded.");
    }
    RedisAddress address{.user = parsed.userName().toStdString(),
                         .password = parsed.password().toStdString()};
    if (!parsed.userInfo().contains(':')) {
        std::swap(address.user, address.password); // As redis-cli reads redis://password@host.
    }
    if (isUnix) {
        address.endpoint.socketPath = parsed.path().toStdString();
        address.database = parseDatabase(QUrlQuery(parsed).queryItemValue("db"));
    } else {
        address.endpoint = {parsed.host(QUrl::FullyEncoded).toStdString(),
                            static_cast<std::uint16_t>(parsed.port(redisPort)), parsed.scheme() == "rediss"};
        address.database = parseDatabase(parsed.path().mid(1));
    }
    return address;
}

std::string RedisAddress::text() const {
    const bool isUnix = !endpoint.socketPath.empty();
    const std::string_view tcpScheme = endpoint.tls ? "rediss" : "redis";
    return fmt::format(
        "{}://{}{}{}", isUnix ? "unix" : tcpScheme,
        user.empty() ? "" : QUrl::toPercentEncoding(QString::fromStdString(user)).toStdString() + ":@",
        endpoint.text(), database == 0 ? "" : fmt::format("{}{}", isUnix ? "?db=" : "/", database));
}

} // namespace headgate
