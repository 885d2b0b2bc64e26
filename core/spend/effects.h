#pragma once

#include "core/ledger/totals.h"
#include "core/spend/cause.h"

namespace headgate {

/// Somebody's calls to one model in both periods.
struct ModelUse {
    struct Day {
        std::int64_t requests = 0;
        Money spent;
    };

    Totals earlier;
    Totals later;
    std::vector<Day> days; ///< Of the later period, if it was read by day.

    void add(const ModelUse& other, std::int64_t sign = 1);
};

/// A user, or the other users of a team together.
struct Spender {
    std::string user; ///< The qualified name; empty for a team's others.
    std::string team;
    std::map<std::string, ModelUse> models;
};

/// What one reason did to one spender's bill.
struct Effect {
    Cause::Reason reason = Cause::Reason::Calls;
    Money amount;
    const Spender* spender = nullptr;
    std::string model;       ///< Empty if it concerns several. After a move, the one moved to.
    std::string formerModel; ///< After a move.
    ModelUse use;            ///< Of the calls concerned.
    double priceFactor = 1;
};

/// Splits the change in a spender's bill exactly. The number of calls is changed first, then their shares by
/// model, and then, for each model, the prompts' length, the caching, the replies' length and the fees. What
/// is left is the price. The policy's prices only weigh the kinds of token against each other.
std::vector<Effect> effectsOn(const Spender& spender, const Policy& policy);

} // namespace headgate
