#pragma once

#include "core/limiter/ledger.h"

// Reading buckets. All of it works for a Redis user who may not write.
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

    Quantity remaining() const;

    /// The share still available, from 0 to 1.
    double fill() const { return shareOf(remaining()); }

    /// The share that would be available but for calls in flight.
    double heldShare() const { return std::min(shareOf(held), 1 - shareOf(used)); }
    double shareOf(const Quantity& part) const;
};

struct SubjectReading {
    Subject subject;
    std::optional<std::string> givenPlan;
    std::int64_t inFlight = 0;
    Money held;
    std::vector<LedgerRow> today;
    std::vector<BucketReading> buckets;

    /// The enforced bucket with the least fill, or null.
    const BucketReading* tightest() const;
};

struct Inspection {
    Instant now;
    RulesPtr rules;
    std::int64_t gateways = 0;
    std::int64_t waiting = 0;
    std::vector<SubjectReading> subjects; ///< In the order asked for.
};

/// Reads subjects under the current policy. Each run of up to 200 of them is one instant.
Task<Inspection> inspect(Workspace& workspace, std::vector<Subject> subjects);

/// Everyone, and then each model, and each plan and team that has limits of its own.
std::vector<Subject> sharedSubjects(const Policy& policy);

/// The users that the policy lists, and those who have called in the last month.
Task<std::vector<Subject>> knownUsers(Workspace& workspace);

} // namespace headgate
