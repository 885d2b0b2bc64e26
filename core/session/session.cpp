#include "core/session/session.h"

#include "core/session/backend.h"
#include "core/session/probe.h"

#include <QPointer>

#include <mutex>
#include <thread>

namespace headgate {
namespace {

constexpr int findAttempts = 5;
constexpr Duration betweenFindAttempts = 100ms;

Task<> nothing() {
    co_return;
}

} // namespace

/// One connection. Its backend is made, used and destroyed by the chores thread alone, one job at a time.
struct Session::Link {
    std::unique_ptr<Backend> backend;
    std::string failure; ///< Why there is no backend.

    std::mutex mutex;
    SnapshotPtr unread;
};

Session::Session(QObject* parent) : QObject(parent), snapshot_(std::make_shared<const Snapshot>()) {}

Session::~Session() {
    leave();
    chores_.wait(nothing());
}

void Session::leave() {
    if (link_) {
        chores_.post([link = std::exchange(link_, nullptr)] { link->backend.reset(); });
    }
}

template <typename Job, typename OnDone>
void Session::run(Job job, OnDone onDone, OnFailure onFailure) {
    chores_.post([this, link = link_, job = std::move(job), onDone = std::move(onDone),
                  onFailure = std::move(onFailure)] {
        std::function<void()> conclusion;
        try {
            if (!link || !link->backend) {
                throw Error("{}", link ? link->failure : "The console is not connected.");
            }
            conclusion = [onDone, result = job(*link->backend)] { onDone(result); };
        } catch (const std::exception& error) {
            conclusion = [onFailure, reason = QString(error.what())] { onFailure(reason); };
        }
        QMetaObject::invokeMethod(this, [this, link, conclusion] {
            if (link == link_) {
                conclusion();
            }
        });
    });
}

void Session::open(const Profile& profile) {
    leave();
    profile_ = profile;
    profile_.dailyBudget.reset(); // It is set once, and must not follow to another workspace.
    link_ = std::make_shared<Link>();
    Q_EMIT opened();
    show(std::make_shared<const Snapshot>());

    // A newer snapshot replaces an unread one, so a busy window never falls behind.
    const Monitor::Publish publish = [this, weak = std::weak_ptr(link_)](SnapshotPtr snapshot) {
        const std::shared_ptr<Link> link = weak.lock();
        const std::scoped_lock lock(link->mutex);
        if (std::exchange(link->unread, std::move(snapshot)) == nullptr) {
            QMetaObject::invokeMethod(this, [this, link] {
                SnapshotPtr newest = (std::scoped_lock(link->mutex), std::exchange(link->unread, nullptr));
                if (link == link_) {
                    show(std::move(newest));
                }
            });
        }
    };
    chores_.post([link = link_, profile, view = view_, publish] {
        try {
            link->backend = std::make_unique<Backend>(profile, view, publish);
        } catch (const std::exception& error) {
            link->failure = error.what();
            publish(std::make_shared<const Snapshot>(Snapshot::State::Failed, link->failure));
        }
    });
    if (profile.opensGateway && !profile.readOnly) {
        reachGateway(
            [this](const ApiTarget& gateway) {
                Q_EMIT gatewayOpened(QString::fromStdString(gateway.url.text()), {});
            },
            [this](const QString& reason) { Q_EMIT gatewayOpened({}, reason); });
    }
}

void Session::show(SnapshotPtr snapshot) {
    snapshot_ = std::move(snapshot);
    Q_EMIT snapshotChanged();
}

void Session::setView(const View& view) {
    if (std::exchange(view_, view) != view && link_) {
        chores_.post([link = link_, view] {
            if (link->backend) {
                link->backend->setView(view);
            }
        });
    }
}

void Session::setWatchRules(const std::string& document) {
    const WatchRules rules = readWatchRules(document);
    profile_.watchRules = document;
    chores_.post([link = link_, rules] {
        if (link && link->backend) {
            link->backend->setWatchRules(rules);
        }
    });
}

void Session::apply(PolicyEdit edit, std::function<void(PolicyVersion)> onDone, OnFailure onFailure) {
    run([edit = std::move(edit)](Backend& backend) { return backend.apply(edit); }, std::move(onDone),
        std::move(onFailure));
}

void Session::perform(Access access, const QObject* receiver,
                      std::function<Conclusion(const EventLoop&, Workspace&)> job, OnFailure onFailure) {
    const QPointer<const QObject> alive(receiver);
    run([access,
         job = std::move(job)](Backend& backend) { return backend.perform(access == Access::Writes, job); },
        [alive](const Conclusion& conclusion) {
            if (alive) {
                conclusion();
            }
        },
        [alive, onFailure = std::move(onFailure)](const QString& reason) {
            if (alive) {
                onFailure(reason);
            }
        });
}

void Session::test(const Profile& profile, const QObject* receiver,
                   std::function<void(const QString&, bool)> onDone) {
    chores_.post([this, profile, alive = QPointer<const QObject>(receiver), onDone = std::move(onDone)] {
        QString findings;
        bool isWell = true;
        try {
            findings = QString::fromStdString(EventLoop().wait(probe(profile)));
        } catch (const Error& error) {
            findings = error.what();
            isWell = false;
        }
        QMetaObject::invokeMethod(this, [=] {
            if (alive) {
                onDone(findings, isWell);
            }
        });
    });
}

void Session::createWorkspace(OnFailure onFailure) {
    run(
        std::mem_fn(&Backend::createWorkspace), [](PolicyVersion) {}, std::move(onFailure));
}

void Session::reachGateway(std::function<void(ApiTarget)> onDone, OnFailure onFailure) {
    run(std::mem_fn(&Backend::gateway), std::move(onDone), std::move(onFailure));
}

void Session::findCall(const std::string& id, std::function<void(std::optional<CallRecord>)> onDone) {
    const auto search = [id](Backend& backend) {
        std::optional<CallRecord> call = backend.findCall(id);
        for (int attempt = 1; !call && attempt < findAttempts; ++attempt) {
            std::this_thread::sleep_for(betweenFindAttempts);
            call = backend.findCall(id);
        }
        return call;
    };
    OnFailure notFound = [onDone](const QString&) { onDone(std::nullopt); };
    run(search, std::move(onDone), std::move(notFound));
}

} // namespace headgate
