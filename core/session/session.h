#pragma once

#include "core/monitor/snapshot.h"
#include "core/session/job.h"
#include "core/session/mailbox.h"
#include "core/session/profile.h"
#include "core/session/worker.h"

namespace headgate {

struct ApiTarget;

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
    const StatusPtr& status() const { return snapshot_.status; }

    /// The latest result of a page's query. Null until one has been read since that page's query was set.
    template <typename Result>
    std::shared_ptr<const Result> result() const {
        return snapshot_.result<Result>();
    }

    /// Says what is on screen, and so what the monitor reads.
    void setQuery(const PageQuery& query);

    /// Throws BadInput if the text is no set of rules.
    void setWatchRules(const std::string& document);

    /// Runs the job after those started before it. `onDone` takes its result, or nothing. Neither callback is
    /// called once `receiver` is gone.
    template <typename Result, typename OnDone>
    void start(Job<Result> job, const QObject* receiver, OnDone onDone, OnFailure onFailure) {
        enqueue(
            [job = std::move(job), onDone = std::move(onDone)](Backend& backend) -> Callback {
                if constexpr (std::is_invocable_v<OnDone>) {
                    job(backend);
                    return onDone;
                } else {
                    return [onDone, value = job(backend)] { onDone(value); };
                }
            },
            receiver, std::move(onFailure));
    }

    /// Starts a job that finds the gateway for the test client, and opens the console's own if need be.
    void reachGateway(const QObject* receiver, std::function<void(const ApiTarget&)> onDone,
                      OnFailure onFailure);

    /// Tries another profile, and stays connected as it is.
    void test(const Profile& profile, const QObject* receiver,
              std::function<void(const QString& findings, bool isWell)> onDone);

Q_SIGNALS:
    void opened();
    /// There is a new status, and with it perhaps a result.
    void updated();
    /// Between two readings of the Overview: only the headline's totals have changed.
    void totalsUpdated();
    /// The gateway for applications is serving at `url`, or could not start for `failure`.
    void gatewayOpened(const QString& url, const QString& failure);

private:
    struct Link;
    using Callback = std::function<void()>;

    /// What the job returns is called on the session's own thread.
    void enqueue(Job<Callback> job, const QObject* receiver, OnFailure onFailure);
    void publish(const std::shared_ptr<Link>& link, Snapshot snapshot);
    void show(Snapshot snapshot);
    void leave();

    Profile profile_;
    PageQuery query_;
    Snapshot snapshot_;
    std::shared_ptr<Link> link_;
    Mailbox mailbox_;
    Worker worker_; ///< Last, so that its jobs end before the mailbox does.
};

} // namespace headgate
