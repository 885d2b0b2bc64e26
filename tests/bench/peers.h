#pragma once

#include "tests/bench/rig.h"

#include <QTemporaryDir>

// What the gateway is measured beside.
namespace headgate::test {

/// Another program that stands in front of the relay, with one worker.
class Peer {
public:
    /// A bare proxy: no limits, no ledger, no log.
    static std::unique_ptr<Peer> nginx(const Rig& rig);

    /// With limits on requests and tokens in the rig's Redis. Null unless `litellm` is on the path.
    static std::unique_ptr<Peer> liteLlm(Rig& rig);

    const ApiTarget& target() const { return target_; }

private:
    QString write(const QString& name, const std::string& text) const;
    void start(const QString& path, const QStringList& arguments, const Environment& environment = {});

    QTemporaryDir folder_;
    ApiTarget target_{{unusedEndpoint(), "/v1"}, "sk-bench"};
    std::optional<Program> program_;
};

/// Redis's CPU time for what the usual hand-written limiter runs for each of its buckets.
double plainScriptMicroseconds(Rig& rig);

} // namespace headgate::test
