#pragma once

#include "core/ledger/journal.h"

namespace headgate {

enum class Grouping { ByModel, ByUser, ByWatchedKey };

/// The time that charts cover.
struct TimeRange {
    enum class Kind { Last, ThisMonth, LastMonth, Fixed };

    Kind kind = Kind::Last;
    Duration length = 15min;
    Instant end; ///< If it is fixed.

    std::pair<Instant, Instant> at(Instant now, const Calendar& calendar) const;
    bool operator==(const TimeRange&) const = default;
};

/// Which of the journal's calls are wanted.
struct CallQuery {
    Subject subject;
    std::string text; ///< Part of the call's ID, user, model, limit or error.
    std::optional<Outcome> outcome;
    std::optional<std::pair<Instant, Instant>> ended;

    bool accepts(const CallRecord& call) const;
    bool operator==(const CallQuery&) const = default;
};

struct UserQuery {
    enum class Period { Today, ThisMonth, LastMonth };
    enum class Order { Name, Plan, Team, Requests, Refused, Tokens, Spend };

    Period period = Period::Today;
    std::string text; ///< Part of the user's name, plan or team.
    Order order = Order::Spend;
    bool descends = true;

    bool operator==(const UserQuery&) const = default;
};

/// What is on screen, so that the monitor reads no more than that.
struct View {
    TimeRange range;
    Grouping grouping = Grouping::ByModel;
    bool showsCharts = true;
    /// Refusals by limit and latency, which take the journal to draw.
    bool showsJournalCharts = false;
    bool chartsAllModels = false; ///< And not only the leading ones.
    /// Whose calls are charted and listed.
    CallQuery calls;
    bool showsCalls = false;
    bool showsRoutes = false;
    bool showsUnconfirmed = false;
    bool showsAllUsers = false; ///< Their buckets.
    bool isMinimised = false;
    std::string bucketFilter; ///< Text that a bucket's subject or limit must contain.
    std::string userInFocus;

    std::optional<UserQuery> users;
    std::vector<std::string> usersOnScreen;
    bool usersHoldStill = false;

    bool operator==(const View&) const = default;
};

} // namespace headgate
