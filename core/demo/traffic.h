#pragma once

#include "core/demo/cast_keys.h"
#include "core/demo/story.h"

namespace headgate {

/// The Demo's cast, calling a gateway over HTTP from a thread of their own.
class DemoTraffic {
public:
    /// Creates the keys that `keys` lacks. All are revoked at the end.
    DemoTraffic(const BaseUrl& gateway, const WorkspaceAddress& address, CastKeys keys = {});
    ~DemoTraffic();
    DemoTraffic(const DemoTraffic&) = delete;
    DemoTraffic& operator=(const DemoTraffic&) = delete;

    /// Throws Error unless a call of one token through each relay is answered by the simulated relay.
    void requireSimulatedRelay();
    void start();

private:
    struct Player {
        const Actor& actor;
        Upstream gateway;
    };

    Task<> createKeys(BaseUrl gateway);
    Task<> play();
    Task<std::string> send(Player& player, std::string body);
    Task<> call(Player& player);
    Task<> stop();

    EventLoop loop_;
    Workspace workspace_;
    CastKeys keys_;
    Story story_;
    std::deque<Player> players_;
    std::set<Stream*> open_;
    bool stopping_ = false;
    Event tick_;
    TaskGroup calls_;
};

} // namespace headgate
