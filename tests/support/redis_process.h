#pragma once

#include "core/redis/connection.h"
#include "tests/support/program.h"

#include <QTemporaryDir>

namespace headgate::test {

/// Processes events until `condition` holds. Throws Error, naming `what`, if it has not after a minute.
void await(std::string_view what, const std::function<bool()>& condition);

/// A redis-server on loopback that can be killed, frozen and started again.
class RedisProcess {
public:
    /// `settings` are lines of its configuration file. Returns once it answers.
    explicit RedisProcess(const std::string& settings = {}, bool isSentinel = false);
    ~RedisProcess() { kill(); }
    RedisProcess(const RedisProcess&) = delete;
    RedisProcess& operator=(const RedisProcess&) = delete;

    const RedisAddress& address() const { return address_; }
    std::string port() const { return std::to_string(address_.endpoint.port); }

    void start();
    void kill();
    void freeze();
    void thaw();

    template <typename... Words>
    Reply call(const Words&... words) const {
        return send(Command(words...));
    }

    bool infoHas(std::string_view text) const { return call("INFO").text.contains(text); }

private:
    Reply send(Command command) const;

    QTemporaryDir folder_;
    RedisAddress address_;
    bool isSentinel_;
    std::optional<Program> program_;
};

/// A primary, its replica, and one sentinel that fails over quickly.
struct SentinelGroup {
    SentinelGroup();

    /// It names a sentinel that is down before the one that is up.
    std::string url() const;

    RedisProcess primary{"repl-diskless-sync-delay 0"};
    RedisProcess replica{"replicaof 127.0.0.1 " + primary.port()};
    std::optional<RedisProcess> sentinel;
};

/// Three primaries, with a third of the slots each.
class Cluster {
public:
    Cluster();

    RedisProcess& node(std::size_t index) { return *nodes_.at(index); }
    std::size_t ownerOf(const std::string& key);

    /// Moves the key's slot to the next node, a key at a time, and calls `betweenKeys` on the way.
    void moveSlotOf(const std::string& key, const std::function<void()>& betweenKeys);

private:
    std::vector<std::unique_ptr<RedisProcess>> nodes_;
};

} // namespace headgate::test
