#pragma once

#include "core/alerts/alert_monitor.h"
#include "core/net/event_loop.h"
#include "core/relay/upstream.h"

namespace headgate {

/// Where alerts are posted. The address is a secret, and stays in this process.
struct Webhook {
    ApiTarget target;
    std::string query;

    /// Throws BadInput.
    static Webhook parse(const std::string& url);
};

/// Posts each alert when it begins and when it has cleared, on a thread of its own. Of all the gateways that
/// have the same webhook, only the leader posts, and Redis stores what has been posted.
class AlertSender {
public:
    AlertSender(WorkspaceAddress address, const Webhook& webhook, Duration interval = 2s);
    ~AlertSender();
    AlertSender(const AlertSender&) = delete;
    AlertSender& operator=(const AlertSender&) = delete;

private:
    Task<> run(Duration interval);
    Task<> checkAlerts();
    Task<> postNextChange(std::map<std::string, std::string> posted, std::vector<ActiveAlert> active);
    Task<> postRedisChange(bool isReachable);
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
    bool isLeader_ = false;
    int failuresInARow_ = 0;
    bool postedOutage_ = false;
    bool stopping_ = false;
    Event pause_;
    TaskGroup running_;
};

} // namespace headgate
