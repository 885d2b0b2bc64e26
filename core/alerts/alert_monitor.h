#pragma once

#include "core/alerts/active_alert.h"
#include "core/trends/headline.h"
#include "core/trends/sample_cache.h"
#include "core/trends/usual_days.h"

namespace headgate {

/// Judges the policy's alerts, for a console and for a gateway's webhook alike.
class AlertMonitor {
public:
    Task<std::vector<ActiveAlert>> read(Workspace& workspace, const Survey& live);

private:
    void addBudgetAlerts(const Alert& alert, const std::vector<BucketStatus>& budgets, const Rules& rules,
                         Instant now);

    std::optional<SampleCache> samples_;
    UsualDays usualDays_;
    std::vector<ActiveAlert> active_;
    std::map<std::string, Instant> trueSince_;
    std::map<std::string, Instant> wasTrueSince_;
};

} // namespace headgate
