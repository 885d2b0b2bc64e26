#pragma once

#include "core/base/report_row.h"
#include "core/ledger/call_record.h"
#include "core/ledger/totals.h"
#include "core/queue/writer_report.h"
#include "core/store/rules.h"

namespace headgate {

struct BucketReading {
    Subject subject;
    Owner owner; ///< Where the limit is written.
    Limit limit; ///< With the amount that its schedule gives for now.
    Quantity capacity;
    Quantity used;
    Quantity held;
    Duration untilFull{};
    std::int64_t wouldRefuse = 0; ///< For a limit in watch mode.
    Quantity granted;             ///< The part of the capacity that an operator has added.
    std::int64_t waiting = 0;
    std::optional<Instant> waitingSince;
    Duration pausedFor{};
    bool isAheadOfPace = false;
    bool isAdaptive = false; ///< The limit is not in the policy, but follows a relay's push-back.
    Instant readAt;          ///< A long inspection reads its buckets at different times.

    Instant fullAt() const { return readAt + untilFull; }

    /// As refusals name it.
    std::string title() const;

    /// As `headgatectl status` and the gateway give it. Money is text, because a JSON number would lose
    /// digits.
    ReportRow toReportRow() const;

    Quantity remaining() const;

    /// The share still available, from 0 to 1.
    double fill() const { return shareOf(remaining()); }

    /// The share that would be available but for calls in flight.
    double heldShare() const { return std::min(shareOf(held), 1 - shareOf(used)); }
    double shareOf(const Quantity& part) const;
};

/// How fast a model may go, and why.
struct Adaptation {
    double scale =
        1; ///< Of its configured rate or, without one, of the rate at which its relay first pushed back.
    std::optional<Instant> pushedBackAt;
    std::int64_t pushedBackWith = 0;
    bool followsHeaders = false;
    bool answersLate = false;
    std::optional<Instant> quotaSpentAt;
};

struct SubjectReading {
    Subject subject;
    std::optional<std::string> givenPlan;
    std::int64_t inFlight = 0;
    Money held;
    std::vector<BucketReading> buckets;
    Adaptation adaptation; ///< For a model.
    /// The share spent of its most used budget, of those that are for all models.
    double budgetUsed = 0;

    /// The enforced bucket with the least fill, or null.
    const BucketReading* tightest() const;

    /// The lowest of its rate limits on requests, its relay's included; 0 while it is paused.
    std::optional<std::int64_t> allowedPerMinute() const;
};

/// The threads of one gateway together.
struct GatewayReading {
    std::string id;
    std::int64_t threads = 0;
    Duration silentFor{};
    WriterReport report;
};

/// The last time that Redis was found to have lost something.
struct Loss {
    Instant at;
    std::string what;
};

struct Inspection {
    Instant now;
    RulesPtr rules;
    std::vector<GatewayReading> gateways;
    WriterReport load; ///< Of all of them.
    /// Holds that the next gateway to run will book as unconfirmed. The readings already count them so.
    std::vector<CallRecord> lapsed;
    std::string lapsedRecords;            ///< The same, as the journal will have them.
    std::vector<SubjectReading> subjects; ///< In the order asked for.
    std::optional<Loss> loss;

    double mostUsedBudget() const;

    /// Of the calls that are waiting now.
    Duration longestWait() const { return std::max(now - load.waitingSince.value_or(now), Duration()); }
};

/// Everyone, and then each model, and each plan and team that has limits of its own.
std::vector<Subject> sharedSubjects(const Policy& policy);

} // namespace headgate
