#pragma once

#include "core/ledger/totals.h"

#include <map>

namespace headgate {

struct UserQuery {
    enum class Period { Today, ThisMonth, LastMonth };
    enum class Order { Name, Plan, Team, Requests, Refused, Tokens, Spend };

    Period period = Period::Today;
    std::string text; ///< Part of the user's name, plan or team.
    Order order = Order::Spend;
    bool descends = true;

    bool operator==(const UserQuery&) const = default;
};

/// What the operator sees of the list of users.
struct UsersOnScreen {
    std::vector<std::string> names; ///< Their figures are kept fresh.
    bool holdStill = false;         ///< The operator is using the list, so no row may move.

    bool operator==(const UsersOnScreen&) const = default;
};

struct UserRow {
    std::string name; ///< Qualified.
    std::string plan;
    std::string team;
    Totals totals;
    std::vector<LedgerRow> byModel;
    Totals forOthers; ///< A service's calls for its end users, who have rows of their own.

    Totals withOthers() const { return Totals(totals).add(forOthers); }
};

using UserPtr = std::shared_ptr<const UserRow>;

struct UserList {
    /// Those that the query accepts, in its order. The same pointer means the same order.
    std::shared_ptr<const std::vector<UserPtr>> rows = std::make_shared<const std::vector<UserPtr>>();
    /// Newer figures for those on screen and in focus.
    std::map<std::string, UserPtr> fresh;
    std::int64_t known = 0;
    Money spentByAll;
    std::optional<double> progress; ///< While the ledger is being read through.

    /// Whether a user who is on screen has made calls only for end users.
    bool isService(const std::string& name) const {
        const auto user = fresh.find(name);
        return user != fresh.end() && user->second->totals == Totals() && user->second->forOthers != Totals();
    }
};

} // namespace headgate
