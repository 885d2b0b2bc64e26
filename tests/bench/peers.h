#pragma once

#include "core/relay/upstream.h"
#include "tests/support/program.h"
#include "tests/support/test_redis.h"

#include <QTemporaryDir>

// What the gateway is measured beside.
namespace headgate::test {

/// Another program that serves HTTP, with one worker.
class Peer {
public:
    /// nginx with one fixed reply, so that the relay holds nobody back.
    static std::unique_ptr<Peer> fixedRelay();

    /// nginx as a bare proxy: no limits, no ledger, no log.
    static std::unique_ptr<Peer> nginx(const ApiTarget& relay);

    /// With limits on requests and tokens in Redis. Null unless `litellm` is on the path.
    static std::unique_ptr<Peer> liteLlm(const ApiTarget& relay, const Endpoint& redis);

    qint64 processId() { return program_.value().process().processId(); }
    const ApiTarget& target() const { return target_; }

private:
    void startNginx(const std::string& upstream, const std::string& location);
    QString write(const QString& name, const std::string& text) const;
    void start(const QString& path, const QStringList& arguments, const Environment& environment = {});

    QTemporaryDir folder_;
    ApiTarget target_{{unusedEndpoint(), "/v1"}, "sk-bench"};
    std::optional<Program> program_;
};

/// Redis's CPU time for what the usual hand-written limiter runs for each of its buckets.
double plainScriptMicroseconds(TestRedis& redis);

} // namespace headgate::test
