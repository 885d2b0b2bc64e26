#pragma once

#include "core/limiter/inspection.h"
#include "core/limiter/usage_scan.h"
#include "core/trends/forecast.h"

namespace headgate {

/// The subjects whose blocks will outlast the week, and whose past the forecast therefore leaves out.
class LastingBlocks {
public:
    LastingBlocks() = default;
    LastingBlocks(const Rules& rules, Instant now);

    const std::set<Subject>& subjects() const { return subjects_; }

    /// Whether its model, plan, team, service or key is blocked.
    bool stop(const LedgerRow& row) const;
    bool stop(const UsageEntry& entry) const { return subjects_.contains(entry.owner) || stop(entry.row); }

    bool operator==(const LastingBlocks&) const = default;

private:
    std::set<Subject> subjects_;
};

/// The names of the days of PastDays.
std::vector<std::string> pastDayNames(QDate today);

/// The day models of the subjects that have a budget for a week or a month.
class UsualDays {
public:
    /// Reads the ledger for subjects that are new, after a block, and otherwise only now and then.
    Task<> refresh(Workspace& workspace, const Inspection& inspection);

    std::optional<DayModel> of(const Subject& subject) const;

private:
    Task<> read(Workspace& workspace, const Lineage& lineage, std::map<Subject, PastDays> wanted);

    std::map<Subject, std::optional<DayModel>> models_;
    LastingBlocks blocks_;
    QDate today_;
    Instant readAt_;
    Duration cost_{}; ///< Of the longest reading since `readAt_`.
};

} // namespace headgate
