#pragma once

#include "core/monitor/bucket_list.h"
#include "core/monitor/call_list.h"
#include "core/monitor/chart_query.h"
#include "core/monitor/routing.h"
#include "core/monitor/user_list.h"

#include <variant>

namespace headgate {

// Each page of the console has a query, which says what is on screen, and a result. The monitor reads only
// for the page on screen. A result that repeats its query lets the page tell it from the result of an earlier
// one. Users are given by their qualified names.

/// For a page that shows only the status, and for a window that shows nothing.
struct StatusQuery {
    bool isMinimised = false;

    bool operator==(const StatusQuery&) const = default;
};

struct OverviewQuery {
    ChartQuery charts;

    bool operator==(const OverviewQuery&) const = default;
};

struct OverviewResult {
    OverviewQuery query;
    ChartsPtr charts;
    BucketList buckets; ///< Of the users, only the top spenders'.
    Money unconfirmed;  ///< Everyone's, of all days whose calls can still be released.
    /// Takes the place of the status's headline while the charts are of one subject.
    std::optional<Headline> scoped;
    std::int64_t blocked = 0; ///< Those of the last minute's refusals that a block made.
    /// The journal is yet to be read a minute back, or is shorter. So `blocked` and the last minute of
    /// `scoped` are too low.
    bool lacksLastMinute = false;
};

struct BucketsQuery {
    std::string filter; ///< Text that a bucket's subject or limit must contain.

    bool operator==(const BucketsQuery&) const = default;
};

struct BucketsResult {
    BucketList buckets;
};

struct UsersQuery {
    UserQuery list;
    UsersOnScreen onScreen;
    std::string selected; ///< Empty for nobody.
    TimeRange range;      ///< Of the selected user's charts.

    bool operator==(const UsersQuery&) const = default;
};

struct UsersResult {
    struct Selected {
        std::optional<std::string> givenPlan;
        ChartsPtr charts;
        CallList calls;
        BucketList buckets;
    };

    UsersQuery query;
    UserList list;
    std::optional<Selected> selected;
};

struct ModelsQuery {
    TimeRange range;

    bool operator==(const ModelsQuery&) const = default;
};

struct ModelsResult {
    std::vector<SubjectReading> models;
    std::map<std::string, Totals> today; ///< By model.
    ChartsPtr charts;
};

struct CallsQuery {
    CallQuery list;
    std::string selectedUser; ///< Who made the selected call.
    bool isStopped = false;   ///< The search goes no further back for now.

    bool operator==(const CallsQuery&) const = default;
};

struct CallsResult {
    CallsQuery query;
    CallList list;
    BucketList buckets;
};

struct LimitsQuery {
    Subject subject;

    bool operator==(const LimitsQuery&) const = default;
};

struct LimitsResult {
    BucketList buckets;
};

struct RoutingQuery {
    bool operator==(const RoutingQuery&) const = default;
};

struct RoutingResult {
    RoutingReport today;
    double budgetUsed = 0; ///< The share spent of everyone's most used budget.
};

struct TestClientQuery {
    std::string user;

    bool operator==(const TestClientQuery&) const = default;
};

struct TestClientResult {
    BucketList buckets;
    std::vector<TicketReport> places;
};

using PageQuery = std::variant<StatusQuery, OverviewQuery, BucketsQuery, UsersQuery, ModelsQuery, CallsQuery,
                               LimitsQuery, RoutingQuery, TestClientQuery>;
using PageResult = std::variant<std::monostate, OverviewResult, BucketsResult, UsersResult, ModelsResult,
                                CallsResult, LimitsResult, RoutingResult, TestClientResult>;

} // namespace headgate
