#pragma once

#include "core/ledger/totals.h"

#include <map>

namespace headgate {

/// What today's calls to "auto" cost, by the ledger.
struct RoutingReport {
    std::map<std::string, Totals> byRoute; ///< By Route::text.
    Totals all;
    /// Of the models that the routes can lead to, the one on which the same tokens would have cost most.
    std::string dearestModel;
    Money atDearest;

    double shareOf(const Totals& route) const {
        return static_cast<double>(route.requests) / static_cast<double>(all.requests);
    }
    Money saved() const { return std::max(atDearest - all.spent, Money()); }
};

/// A prompt as it might be sent to "auto".
struct RoutingQuestion {
    std::string prompt;
    std::string plan;
    Priority priority = Priority::Normal;
    bool hasTools = false;
    double budgetUsed = 0;
};

/// Where the prompt would go, if every limit had room.
struct RoutingAnswer {
    std::optional<std::int64_t> route; ///< Counted from 1.
    std::string tier;
    std::vector<std::string> models; ///< In the order in which they would be tried.
    std::vector<std::string> passedOver;
    Money mostCost;
    Priority priority = Priority::Normal; ///< As the plan allows it.
    std::string refusal;                  ///< If it would go nowhere.
};

RoutingAnswer previewRouting(const Policy& policy, const RoutingQuestion& question);

} // namespace headgate
