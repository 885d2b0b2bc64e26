#include "core/session/spend_reader.h"

#include "core/net/event_loop.h"
#include "core/spend/explore.h"

namespace headgate {

struct SpendReader::Source {
    explicit Source(const WorkspaceAddress& address) : workspace(address) {}

    bool isFor(const WorkspaceAddress& address) const {
        const RedisAddress& own = workspace.address().redis;
        return workspace.name() == address.name && own.text() == address.redis.text() &&
               own.password == address.redis.password;
    }

    EventLoop loop;
    Workspace workspace;
};

SpendReader::SpendReader(QObject* parent) : QObject(parent) {}

SpendReader::~SpendReader() {
    stop();
}

void SpendReader::stop() {
    std::exchange(stop_, {}).request_stop();
    isReading_ = false;
}

void SpendReader::start(const WorkspaceAddress& address, const SpendQuery& query, Delivery delivery) {
    stop();
    isReading_ = true;
    worker_.post([this, address, query, delivery, stop = stop_.get_token()] {
        try {
            if (!source_ || !source_->isFor(address)) {
                source_ = std::make_unique<Source>(address);
            }
            read(query, delivery, stop);
        } catch (const std::exception& error) {
            publish(stop, [this, reason = std::string(error.what())] {
                isReading_ = false;
                Q_EMIT failed(QString::fromStdString(reason));
            });
        }
    });
}

void SpendReader::publish(const std::stop_token& stop, std::function<void()> action) {
    mailbox_.post([stop, action = std::move(action)] {
        if (!stop.stop_requested()) {
            action();
        }
    });
}

void SpendReader::read(const SpendQuery& query, Delivery delivery, const std::stop_token& stop) {
    const auto deliver = [&](SpendReport report) {
        publish(stop, [this, shared = std::make_shared<const SpendReport>(std::move(report))] {
            isReading_ = shared->stage != SpendReport::Stage::Whole;
            Q_EMIT reported(shared);
        });
    };
    SpendObserver observer{.onProgress = [&](double share) {
        if (stop.stop_requested()) {
            throw Error("The reading was stopped.");
        }
        publish(stop, [this, share] { Q_EMIT progressed(share); });
    }};
    if (delivery == Delivery::InStages) {
        observer.onStage = deliver;
    }
    deliver(source_->loop.wait(exploreSpend(source_->workspace, query, observer)));
}

} // namespace headgate
