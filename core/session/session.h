#pragma once

#include "core/admin/edits.h"
#include "core/ledger/journal.h"
#include "core/monitor/snapshot.h"
#include "core/net/event_loop.h"
#include "core/relay/upstream.h"
#include "core/session/profile.h"

#include <QObject>

namespace headgate {

class Backend;

/// The window's handle on its connection. No method blocks: work is done on other threads, and its result
/// comes back on the window's. Results of an earlier connection never arrive.
class Session : public QObject {
    Q_OBJECT

public:
    using OnFailure = std::function<void(const QString& reason)>;

    explicit Session(QObject* parent = nullptr);
    ~Session() override;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Leaves the current connection, if any, and opens another.
    void open(const Profile& profile);

    const Profile& profile() const { return profile_; }
    const SnapshotPtr& snapshot() const { return snapshot_; }

    void setView(const View& view);

    /// Throws BadInput if the text is no set of rules.
    void setWatchRules(const std::string& document);

    void apply(PolicyEdit edit, std::function<void(PolicyVersion)> onDone, OnFailure onFailure);

    enum class Access { Reads, Writes };

    /// Runs the task that `job` makes of the workspace, which need not exist. `onDone` gets its result, if it
    /// has one. Neither callback is called once `receiver` is gone.
    template <typename Job, typename OnDone>
    void work(Access access, const QObject* receiver, Job job, OnDone onDone, const OnFailure& onFailure) {
        perform(
            access, receiver,
            [job = std::move(job), onDone = std::move(onDone)](const EventLoop& loop,
                                                               Workspace& workspace) -> Conclusion {
                if constexpr (std::is_invocable_v<OnDone>) {
                    loop.wait(job(workspace));
                    return onDone;
                } else {
                    return [onDone, result = loop.wait(job(workspace))] { onDone(result); };
                }
            },
            onFailure);
    }

    /// Tries another profile, and stays connected as it is.
    void test(const Profile& profile, const QObject* receiver,
              std::function<void(const QString& findings, bool isWell)> onDone);

    void createWorkspace(OnFailure onFailure);
    void reachGateway(std::function<void(ApiTarget)> onDone, OnFailure onFailure);

    /// A stream that was stopped is booked a moment later, so this waits briefly for the call to appear.
    void findCall(const std::string& id, std::function<void(std::optional<CallRecord>)> onDone);

Q_SIGNALS:
    void opened();
    void snapshotChanged();
    /// The gateway for applications is serving at `url`, or could not start for `failure`.
    void gatewayOpened(const QString& url, const QString& failure);

private:
    struct Link;
    using Conclusion = std::function<void()>;

    void perform(Access access, const QObject* receiver,
                 std::function<Conclusion(const EventLoop&, Workspace&)> job, OnFailure onFailure);
    template <typename Job, typename OnDone>
    void run(Job job, OnDone onDone, OnFailure onFailure);
    void show(SnapshotPtr snapshot);
    void leave();

    Profile profile_;
    View view_;
    SnapshotPtr snapshot_;
    EventLoop chores_;
    std::shared_ptr<Link> link_;
};

} // namespace headgate
