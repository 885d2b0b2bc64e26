#pragma once

#include "core/policy/scope.h"

// The Demo's company: who calls, for what, and what has changed in the last weeks.
namespace headgate {

/// The days before today that the Demo has a ledger of.
constexpr int demoHistoryDays = 92;

/// How calls follow the hours of the week.
enum class Rhythm { Flat, Customers, Office };

/// One kind of call. Its sizes are averages.
struct CallPattern {
    std::string tag;
    std::string model;
    TokenCount input = 0;
    TokenCount output = 0;
    Rhythm rhythm = Rhythm::Flat;
    double cachedShare = 0;
    double unreportedShare = 0; ///< Of the answers, those that come without their usage.

    /// The prompt begins with the tag, by which the simulated relay knows how to answer.
    std::string requestBody(double size = 1) const;
    static const CallPattern* of(std::string_view prompt);

    Usage usageOf(TokenCount inputTokens, TokenCount outputTokens) const;
};

struct Actor {
    std::string user; ///< Who holds the key.
    std::string keyLabel;
    CallPattern pattern;
    double callsPerMinute = 0; ///< In the busiest hour.
    std::string customer;      ///< Set if `user` is a service, which calls for this end user.
    std::string customersPlan;
    int joinedDaysAgo = demoHistoryDays;
    bool runsAway = false;

    Caller callerUnder(const Policy& policy) const;
    double callsPerMinuteAt(WallTime time) const;

    /// As the actor behaved on an earlier day.
    Actor asOf(int daysAgo) const;
};

const std::vector<Actor>& demoCast();

struct PolicyRevision {
    int daysAgo = 0;
    std::string reason;
    Policy policy;
};

std::string demoPolicyText();

/// The versions that led to `current`, the oldest first.
std::vector<PolicyRevision> revisionsLeadingTo(const Policy& current);

} // namespace headgate
