#pragma once

#include "core/monitor/binned.h"

#include <set>

namespace headgate {

/// The ledger's days or months over a range. Those that are over are read once.
class PeriodCache {
public:
    /// Widens the charts' range to whole periods, and says which kind they are.
    Task<std::vector<UsageBin>> read(Workspace& workspace, RulesPtr rules, Subject subject, Charts& charts);

private:
    Task<UsageBin> readPeriod(Workspace& workspace, std::string period);
    Task<> chooseUsers(Workspace& workspace, std::set<std::string> months);

    Subject subject_;
    Grouping grouping_ = Grouping::ByModel;
    std::string firstPeriod_;
    std::vector<std::string> users_; ///< The keys of those who may lead.
    std::map<std::string, UsageBin> bins_;
    Instant readAt_;
};

} // namespace headgate
