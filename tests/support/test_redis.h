#pragma once

#include "core/admin/edits.h"
#include "core/admin/keys.h"
#include "core/limiter/inspection.h"
#include "core/limiter/usage.h"
#include "core/net/event_loop.h"
#include "core/redis/embedded_server.h"

#include <atomic>

namespace headgate::test {

/// "2027-03-10T12:00:00Z".
Instant at(const char* isoTime);

/// Two models: "m" costs $1 a million tokens in and $2 out, and "n" ten times that.
std::string withModels(const std::string& restOfPolicy);

/// A workspace in a real redis-server of its own. It runs on Redis's clock until a time is set.
class TestRedis {
public:
    /// Or in the one that is given.
    explicit TestRedis(const std::optional<RedisAddress>& given = {});

    const WorkspaceAddress& address() const { return address_; }
    std::string url() const { return address_.redis.text(); }
    Workspace& workspace() { return workspace_; }
    const EventLoop& loop() const { return loop_; }

    template <typename Result>
    Result wait(Task<Result> task) {
        return loop_.wait(std::move(task));
    }

    template <typename... Words>
    Reply call(const Words&... words) {
        return wait(workspace_.redis().call(Command(words...)));
    }

    void setTime(Instant time) { time_ = time; }
    void advance(Duration span) { time_ = time_.load() + span; }
    Instant time() const { return time_; }

    PolicyVersion apply(const std::string& yaml);
    std::string key(const std::string& user, bool isService = false);
    /// A service key that names the workspace's own users.
    std::string sharingKey(const std::string& service);

    std::vector<BucketReading> buckets(const Subject& subject);
    SubjectReading reading(const Subject& subject);
    std::vector<UsageRow> usage(std::vector<Dimension> by, QDate from = {}, QDate to = {});
    Totals today();

    /// Makes Redis listen on a free port of loopback too, and returns it.
    Endpoint listenOnTcp();

    /// Counts every change that has been made to the data.
    std::int64_t writes();

    /// The workspace, for a user whom the manual's own line for this role has made.
    WorkspaceAddress addressAs(const std::string& role);

    /// With a gateway's documented rights, unless the server was given, and so may restart without them.
    WorkspaceAddress addressForGateway() { return server_ ? addressAs("gateway") : address_; }

    /// The address of a user who has only the rights that looking needs.
    RedisAddress addViewer();

private:
    std::optional<EmbeddedRedis> server_;
    std::atomic<Instant> time_;
    WorkspaceAddress address_;
    EventLoop loop_;
    Workspace workspace_;
};

inline Subject user(const std::string& name, const std::string& service = {}) {
    return {Subject::Kind::User, name, service};
}

/// What follows ACL SETUSER in the manual's line for this role. The password is "PASSWORD".
std::string documentedUser(const std::string& role);

/// A port of loopback on which nothing listens.
Endpoint unusedEndpoint();

} // namespace headgate::test
