#pragma once

#include "core/admin/edits.h"
#include "core/demo/demo.h"
#include "core/monitor/monitor.h"
#include "core/redis/embedded_server.h"
#include "core/session/profile.h"

#include <QScopeGuard>

namespace headgate {

/// All that one connection of the console runs: perhaps a private Redis, the Demo or a gateway, and always
/// a monitor. Every method blocks and may throw Error, so the window reaches it only through a Session.
class Backend {
public:
    Backend(Profile profile, const PageQuery& query, Monitor::Publish publish);
    ~Backend();
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    void setQuery(const PageQuery& query);
    void setWatchRules(const WatchRules& rules);

    const Profile& profile() const { return profile_; }

    /// For the tasks that read() and write() run. The workspace need not exist in Redis.
    Workspace& workspace() { return *workspace_; }

    template <typename Result>
    Result read(Task<Result> task) {
        return loop_.wait(std::move(task));
    }

    /// Refuses if the connection is read-only. The monitor shows the change at once.
    template <typename Result>
    Result write(Task<Result> task) {
        requireWritable();
        const auto refresh = qScopeGuard([this] { refreshMonitor(); });
        return loop_.wait(std::move(task));
    }

    /// Creates the workspace from the starter policy.
    PolicyVersion createWorkspace();

    /// Where the test client sends. The console's own gateway starts on the first call of this.
    ApiTarget gateway();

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
