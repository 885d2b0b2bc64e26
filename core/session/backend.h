#pragma once

#include "core/admin/edits.h"
#include "core/demo/demo.h"
#include "core/monitor/monitor.h"
#include "core/redis/embedded_server.h"
#include "core/session/profile.h"

namespace headgate {

/// All that one connection of the console runs: perhaps a private Redis, the Demo or a gateway, and always
/// a monitor. Every method blocks and may throw Error, so the window reaches it only through a Session.
class Backend {
public:
    Backend(Profile profile, const View& view, Monitor::Publish publish);
    ~Backend();
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    void setView(const View& view);
    void setWatchRules(const WatchRules& rules);

    PolicyVersion apply(PolicyEdit edit);

    template <typename Job>
    auto perform(bool writes, const Job& job) {
        if (writes) {
            requireWritable();
        }
        auto result = job(loop_, *workspace_);
        if (writes) {
            refreshMonitor();
        }
        return result;
    }

    /// Creates the workspace from the starter policy.
    PolicyVersion createWorkspace();

    /// Where the test client sends. The console's own gateway starts on the first call of this.
    ApiTarget gateway();

    std::optional<CallRecord> findCall(const std::string& id);

private:
    void requireWritable() const;
    void refreshMonitor();
    void prepareLocalWorkspace();

    Profile profile_;
    std::optional<EmbeddedRedis> embedded_;
    WorkspaceAddress address_;
    std::optional<Demo> demo_;
    std::string consoleKey_ = newSecret();
    std::optional<Gateway> gateway_;

    EventLoop loop_;
    std::unique_ptr<Workspace> workspace_;
    std::unique_ptr<Monitor> monitor_;
};

} // namespace headgate
