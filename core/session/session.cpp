#include "core/session/session.h"

#include "core/session/backend.h"
#include "core/session/probe.h"

#include <QPointer>
#include <mutex>

namespace headgate {

/// One connection. Only the worker makes, uses and destroys its backend.
struct Session::Link {
    std::unique_ptr<Backend> backend;
    std::string failure; ///< Why there is no backend.

    std::mutex mutex;
    std::optional<Snapshot> unread;

    std::optional<Snapshot> exchangeUnread(std::optional<Snapshot> snapshot) {
        const std::scoped_lock lock(mutex);
        return std::exchange(unread, std::move(snapshot));
    }
};

Session::Session(QObject* parent) : QObject(parent) {}

Session::~Session() {
    leave();
}

void Session::leave() {
    if (link_) {
        worker_.post([link = std::exchange(link_, nullptr)] { link->backend.reset(); });
    }
}

void Session::open(const Profile& profile) {
    leave();
    profile_ = profile;
    profile_.dailyBudget.reset(); // The budget is set once, and must not follow to another workspace.
    link_ = std::make_shared<Link>();
    Q_EMIT opened();
    show({});

    worker_.post([this, link = link_, profile, query = query_] {
        try {
            link->backend = std::make_unique<Backend>(profile, query,
                                                      [this, weak = std::weak_ptr(link)](Snapshot snapshot) {
                                                          publish(weak.lock(), std::move(snapshot));
                                                      });
        } catch (const std::exception& error) {
            link->failure = error.what();
            publish(link, {std::make_shared<const Status>(Status::State::Failed, link->failure)});
        }
    });
    if (profile.opensGateway && !profile.readOnly) {
        reachGateway(
            this,
            [this](const ApiTarget& gateway) {
                Q_EMIT gatewayOpened(QString::fromStdString(gateway.url.text()), {});
            },
            [this](const QString& reason) { Q_EMIT gatewayOpened({}, reason); });
    }
}

// A newer snapshot replaces an unread one, so a busy window never falls behind.
void Session::publish(const std::shared_ptr<Link>& link, Snapshot snapshot) {
    if (!link->exchangeUnread(std::move(snapshot))) {
        mailbox_.post([this, link] {
            if (std::optional<Snapshot> newest = link->exchangeUnread({}); newest && link == link_) {
                show(std::move(*newest));
            }
        });
    }
}

void Session::show(Snapshot snapshot) {
    const bool hasOnlyNewTotals = snapshot.page && snapshot.page == snapshot_.page &&
                                  snapshot.status->state == Status::State::Live &&
                                  snapshot_.status->state == Status::State::Live;
    snapshot_ = std::move(snapshot);
    if (hasOnlyNewTotals) {
        Q_EMIT totalsUpdated();
    } else {
        Q_EMIT updated();
    }
}

void Session::setQuery(const PageQuery& query) {
    if (std::exchange(query_, query) != query && link_) {
        worker_.post([link = link_, query] {
            if (link->backend) {
                link->backend->setQuery(query);
            }
        });
    }
}

void Session::setWatchRules(const std::string& document) {
    const WatchRules rules = readWatchRules(document);
    profile_.watchRules = document;
    worker_.post([link = link_, rules] {
        if (link && link->backend) {
            link->backend->setWatchRules(rules);
        }
    });
}

void Session::enqueue(Job<Callback> job, const QObject* receiver, OnFailure onFailure) {
    worker_.post([this, link = link_, alive = QPointer<const QObject>(receiver), job = std::move(job),
                  onFailure = std::move(onFailure)] {
        Callback callback;
        try {
            if (!link || !link->backend) {
                throw Error("{}", link ? link->failure : "The console is not connected.");
            }
            callback = job(*link->backend);
        } catch (const std::exception& error) {
            callback = [onFailure, reason = std::string(error.what())] {
                onFailure(QString::fromStdString(reason));
            };
        }
        mailbox_.post([this, link, alive, callback = std::move(callback)] {
            if (alive && link == link_) {
                callback();
            }
        });
    });
}

void Session::reachGateway(const QObject* receiver, std::function<void(const ApiTarget&)> onDone,
                           OnFailure onFailure) {
    start(Job<ApiTarget>(&Backend::gateway), receiver, std::move(onDone), std::move(onFailure));
}

void Session::test(const Profile& profile, const QObject* receiver,
                   std::function<void(const QString&, bool)> onDone) {
    worker_.post([this, profile, alive = QPointer<const QObject>(receiver), onDone = std::move(onDone)] {
        std::string findings;
        bool isWell = true;
        try {
            findings = EventLoop().wait(probe(profile));
        } catch (const Error& error) {
            findings = error.what();
            isWell = false;
        }
        mailbox_.post([=] {
            if (alive) {
                onDone(QString::fromStdString(findings), isWell);
            }
        });
    });
}

} // namespace headgate
