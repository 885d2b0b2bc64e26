#pragma once

#include "core/limiter/admit_request.h"

#include <unordered_map>

namespace headgate {

/// How much of their budgets subjects had used when Redis last said. A call is routed by that, and Redis
/// checks with its admission that the route still holds, so routing by budget costs no question of its own.
class BudgetShares {
public:
    /// Sets the request's guess, and returns the share that it is to be routed by.
    double guess(AdmitRequest& request) const;

    /// `share` is in millionths.
    void note(const Rules& rules, const Subject& subject, std::int64_t share);

private:
    std::int64_t stamp_ = 0;
    std::unordered_map<std::string, std::int64_t> shares_;
};

} // namespace headgate
