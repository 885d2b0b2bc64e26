#pragma once

#include "core/monitor/alerts.h"
#include "core/net/event_loop.h"
#include "core/relay/upstream.h"

namespace headgate {

/// Where alerts are posted. Its address is a secret, and stays in this process.
struct Webhook {
    ApiTarget target;
    std::string query;

    /// Throws BadInput.
    static Webhook parse(const std::string& url);
};

/// Posts each alert when it begins and when it has cleared, on a thread of its own. Of all the gateways that
/// have the same webhook, one speaks at a time, and Redis remembers what has been said.
class AlertSender {
public:
    AlertSender(WorkspaceAddress address, const Webhook& webhook, Duration interval = 2s);
    ~AlertSender();
    AlertSender(const AlertSender&) = delete;
    AlertSender& operator=(const AlertSender&) = delete;

private:
    Task<> keepWatching(Duration interval);
    Task<> watchOnce();
    Task<> tellOfChanges(std::map<std::string, std::string> said, std::vector<ActiveAlert> active);
    Task<> tellOfRedis(bool isReachable);
    Task<bool> post(std::string text);
    Task<> stop();

    EventLoop loop_;
    Workspace workspace_;
    Upstream webhook_;
    std::string query_;
    std::string hash_; ///< Names this webhook's record in the workspace.
    std::string name_;
    AlertMonitor monitor_;
    std::map<std::string, Instant> quietSince_;
    bool isSpeaker_ = false;
    int failuresInARow_ = 0;
    bool saidRedisIsAway_ = false;
    bool stopping_ = false;
    Event pause_;
    TaskGroup watching_;
};

} // namespace headgate
