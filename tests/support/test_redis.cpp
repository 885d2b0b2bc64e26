#include "tests/support/test_redis.h"

#include "core/base/files.h"
#include "core/net/stream.h"
#include "core/policy/policy_file.h"

#include <QRegularExpression>

namespace headgate::test {

Instant at(const char* isoTime) {
    return Instant(QDateTime::fromString(isoTime, Qt::ISODateWithMs).toMSecsSinceEpoch() * 1ms);
}

std::string withModels(const std::string& restOfPolicy) {
    return "models:\n  m: {price: {input: 1, output: 2}}\n  n: {price: {input: 10, output: 20}}\n" +
           restOfPolicy;
}

std::string documentedUser(const std::string& role) {
    const QString manual = QString::fromStdString(userFileText(HEADGATE_SOURCE "/docs/operations.md"));
    const QRegularExpression line(QString("^ACL SETUSER (%1 .*)").arg(role.c_str()),
                                  QRegularExpression::MultilineOption);
    return line.match(manual).captured(1).toStdString();
}

Endpoint unusedEndpoint() {
    const EventLoop loop;
    return Listener(loop.executor(), {.host = "127.0.0.1"}).endpoint();
}

TestRedis::TestRedis(const std::optional<RedisAddress>& given)
    : server_(given ? std::nullopt : std::optional(EmbeddedRedis::throwaway())),
      address_{.redis = server_ ? server_->address() : given.value_or(RedisAddress()),
               .givenTime = [this] { return time() == Instant() ? std::nullopt : std::optional(time()); }},
      workspace_(address_, 30s) {}

PolicyVersion TestRedis::apply(const std::string& yaml) {
    return wait(applyPolicy(workspace_, {.policy = readPolicy(yaml).policy}));
}

std::string TestRedis::sharingKey(const std::string& service) {
    return wait(createKey(workspace_, {.user = service, .isService = true, .endUsers = EndUsers::Shared}));
}

std::string TestRedis::key(const std::string& user, bool isService) {
    return wait(createKey(workspace_, {user, isService}));
}

SubjectReading TestRedis::reading(const Subject& subject) {
    return wait(inspect(workspace_, {subject})).subjects.front();
}

std::vector<BucketReading> TestRedis::buckets(const Subject& subject) {
    return reading(subject).buckets;
}

std::vector<UsageRow> TestRedis::usage(std::vector<Dimension> by, QDate from, QDate to) {
    return wait(queryUsage(workspace_, {std::move(by), from, to}));
}

Totals TestRedis::today() {
    const std::vector<UsageRow> rows = usage({});
    return rows.empty() ? Totals() : rows.front().totals;
}

Endpoint TestRedis::listenOnTcp() {
    Endpoint endpoint = unusedEndpoint();
    call("CONFIG", "SET", "bind", endpoint.host, "port", std::to_string(endpoint.port));
    return endpoint;
}

std::int64_t TestRedis::writes() {
    const std::string info = call("INFO", "persistence").text;
    constexpr std::string_view field = "rdb_changes_since_last_save:";
    return std::stoll(info.substr(info.find(field) + field.size()));
}

WorkspaceAddress TestRedis::addressAs(const std::string& role) {
    Command command("ACL", "SETUSER");
    for (const QString& word : QString::fromStdString(documentedUser(role)).split(' ')) {
        command.words.push_back(word.toStdString());
    }
    wait(workspace_.redis().call(command));
    WorkspaceAddress address = address_;
    address.redis.user = role;
    address.redis.password = "PASSWORD";
    return address;
}

RedisAddress TestRedis::addViewer() {
    call("ACL", "SETUSER", "viewer", "on", ">look", "~*", "+@read", "+@connection", "+eval_ro", "+evalsha_ro",
         "+time", "-keys");
    return {.endpoint = address_.redis.endpoint, .user = "viewer", .password = "look"};
}

} // namespace headgate::test
