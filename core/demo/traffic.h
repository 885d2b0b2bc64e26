#pragma once

#include "core/demo/story.h"
#include "core/store/workspace.h"

namespace headgate {

/// The Demo's cast, calling a gateway over HTTP from a thread of their own, each with a key that lasts as
/// long as they do.
class DemoTraffic {
public:
    DemoTraffic(const BaseUrl& gateway, const WorkspaceAddress& address);
    ~DemoTraffic();
    DemoTraffic(const DemoTraffic&) = delete;
    DemoTraffic& operator=(const DemoTraffic&) = delete;

    /// Throws Error unless a call of one token through each relay is answered by the simulated relay.
    void requireSimulatedRelay();
    void start();

private:
    struct Player {
        const Actor& actor;
        std::string keyId;
        Upstream gateway;
    };

    Task<> createKeys(BaseUrl gateway);
    Task<> play();
    Task<std::string> send(Player& player, std::string body);
    Task<> call(Player& player);
    Task<> stop();

    EventLoop loop_;
    Workspace workspace_;
    Story story_;
    std::deque<Player> players_;
    std::set<Stream*> open_;
    bool stopping_ = false;
    Event tick_;
    TaskGroup calls_;
};

} // namespace headgate
