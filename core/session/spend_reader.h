#pragma once

#include "core/session/mailbox.h"
#include "core/session/worker.h"
#include "core/spend/spend_report.h"
#include "core/store/workspace_address.h"

#include <stop_token>

namespace headgate {

/// Reads spend reports on a thread and a connection of its own, since one can take seconds. A newer reading
/// stops an older one.
class SpendReader : public QObject {
    Q_OBJECT

public:
    /// Whether the stages are announced as they are read. A report that is on screen already is replaced
    /// whole.
    enum class Delivery { InStages, Whole };

    explicit SpendReader(QObject* parent = nullptr);
    ~SpendReader() override;
    SpendReader(const SpendReader&) = delete;
    SpendReader& operator=(const SpendReader&) = delete;

    void start(const WorkspaceAddress& address, const SpendQuery& query, Delivery delivery);
    void stop();

    bool isReading() const { return isReading_; }

Q_SIGNALS:
    void reported(const headgate::SpendReportPtr& report);
    /// Of one pass through the ledger.
    void progressed(double share);
    void failed(const QString& reason);

private:
    struct Source;

    void read(const SpendQuery& query, Delivery delivery, const std::stop_token& stop);
    void publish(const std::stop_token& stop, std::function<void()> action);

    bool isReading_ = false;
    std::stop_source stop_;
    std::unique_ptr<Source> source_; ///< For the worker alone.
    Mailbox mailbox_;
    Worker worker_; ///< Last, so that its jobs end before the rest does.
};

} // namespace headgate
