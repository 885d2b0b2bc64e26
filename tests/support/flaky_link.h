#pragma once

#include "core/net/event_loop.h"
#include "core/net/stream.h"
#include "core/net/sync.h"

#include <atomic>
#include <set>

namespace headgate::test {

/// Stands between clients and Redis, and can delay replies, or drop a connection at either side of a
/// command's run.
class FlakyLink {
public:
    enum class Fault { None, LoseCommand, LoseReply };

    explicit FlakyLink(Endpoint redis);
    ~FlakyLink() { loop_.wait(stop()); }
    FlakyLink(const FlakyLink&) = delete;
    FlakyLink& operator=(const FlakyLink&) = delete;

    const Endpoint& endpoint() const { return listener_.endpoint(); }
    void failOnce(Fault fault) { fault_ = fault; }
    void delayReplies(Duration delay) { replyDelay_ = delay; }
    bool hasFailed() const { return fault_ == Fault::None; }

private:
    Task<> pass(Stream& from, Stream& to, Fault dropsOn);
    Task<> link(Stream client);
    Task<> serve();
    Task<> stop();

    Endpoint redis_;
    EventLoop loop_;
    Listener listener_{loop_.executor(), {.host = "127.0.0.1"}};
    TaskGroup tasks_{loop_.executor()};
    std::set<Stream*> clients_;
    std::atomic<Fault> fault_ = Fault::None;
    std::atomic<Duration> replyDelay_{0s};
};

} // namespace headgate::test
